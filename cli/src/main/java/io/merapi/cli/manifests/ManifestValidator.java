package io.merapi.cli.manifests;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonMappingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.MapperFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.cfg.CoercionAction;
import com.fasterxml.jackson.databind.cfg.CoercionInputShape;
import com.fasterxml.jackson.databind.exc.MismatchedInputException;
import com.fasterxml.jackson.databind.exc.UnrecognizedPropertyException;
import com.fasterxml.jackson.databind.introspect.Annotated;
import com.fasterxml.jackson.databind.introspect.JacksonAnnotationIntrospector;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.type.LogicalType;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodTemplateSpec;
import io.merapi.api.Names;
import io.merapi.api.WireValues;
import io.merapi.api.batch.Job;
import io.merapi.api.nodereservation.NodeReservation;
import io.merapi.api.nodereservation.NodeReservationSpec;
import io.merapi.api.resources.Quantities;
import io.merapi.cli.error.CommandException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Rejects unknown fields, wrong types and bad quantities in a manifest, as the API server would. Otherwise a misspelt
 * field would silently change a simulation's result.
 */
public final class ManifestValidator {
    private static final ObjectMapper STRICT = strictMapper();
    private static final Set<String> RESOURCE_LIST_FIELDS = Set.of(
            "allocatable",
            "capacity",
            "requests",
            "limits",
            "capability",
            "deserved",
            "resource",
            "minResources",
            "hard");

    private ManifestValidator() {}

    private static ObjectMapper strictMapper() {
        JsonMapper mapper = JsonMapper.builder()
                .disable(DeserializationFeature.ACCEPT_FLOAT_AS_INT)
                .disable(MapperFeature.ALLOW_COERCION_OF_SCALARS)
                .annotationIntrospector(new JacksonAnnotationIntrospector() {
                    @Override
                    public Boolean hasAnySetter(Annotated member) {
                        return false;
                    }
                })
                .build();
        for (CoercionInputShape shape :
                List.of(CoercionInputShape.Integer, CoercionInputShape.Float, CoercionInputShape.Boolean)) {
            mapper.coercionConfigFor(LogicalType.Textual).setCoercion(shape, CoercionAction.Fail);
        }
        return mapper;
    }

    public static void validate(ManifestDocument document, Class<? extends HasMetadata> kind) {
        validate(document, "", kind);
        if (kind == Job.class) {
            IntStream.range(0, document.json().at("/spec/tasks").size())
                    .mapToObj(task -> "/spec/tasks/" + task + "/template")
                    .filter(basePointer -> document.json().at(basePointer).isObject())
                    .forEach(basePointer -> validate(document, basePointer, PodTemplateSpec.class));
        }
        if (kind == NodeReservation.class && document.json().has("spec")) {
            // The kind's own class reads its spec leniently.
            validate(document, "/spec", NodeReservationSpec.class);
        }
        if (kind == Pod.class && document.json().at("/spec/containers").isEmpty()) {
            throw document.errorAt("/spec", "spec.containers is missing");
        }
        if (document.json().at("/spec/template").isObject()
                && document.json().at("/spec/template/spec/containers").isEmpty()) {
            throw document.errorAt("/spec/template", "spec.template.spec.containers is missing");
        }
        validateQuantities(document, document.json(), new ArrayList<>());
    }

    private static void validate(ManifestDocument document, String basePointer, Class<?> type) {
        try {
            STRICT.treeToValue(document.json().at(basePointer), type);
        } catch (JsonMappingException e) {
            String pointer = basePointer
                    + e.getPath().stream()
                            .map(segment -> "/"
                                    + (segment.getFieldName() == null
                                            ? segment.getIndex()
                                            : escapePointerSegment(segment.getFieldName())))
                            .collect(Collectors.joining());
            throw fieldError(
                    document,
                    pointer,
                    switch (e) {
                        case UnrecognizedPropertyException unknown ->
                            "unknown field"
                                    + Names.didYouMean(
                                            unknown.getPropertyName(),
                                            unknown.getKnownPropertyIds().stream()
                                                    .map(String::valueOf)
                                                    .toList());
                        case MismatchedInputException wrong
                        when wrong.getTargetType() != null ->
                            WireValues.truncate(document.json().at(pointer).toString(), 60) + " is not "
                                    + describeType(wrong.getTargetType());
                        default ->
                            WireValues.truncate(document.json().at(pointer).toString(), 60) + " is not valid here";
                    });
        } catch (JsonProcessingException e) {
            throw fieldError(document, basePointer, e.getOriginalMessage());
        }
    }

    private static String describeType(Class<?> type) {
        if (type == String.class) {
            return "text; put it in quotes";
        }
        if (type == Boolean.class || type == boolean.class) {
            return "true or false";
        }
        return type.isPrimitive() || Number.class.isAssignableFrom(type)
                ? "a whole number"
                : Collection.class.isAssignableFrom(type) ? "a list" : "an object";
    }

    /**
     * {@code path} leads to the node. It is joined into a pointer only for an error, because a path can be as long as
     * the file.
     */
    private static void validateQuantities(ManifestDocument document, JsonNode node, List<String> path) {
        for (int index = 0; node.isArray() && index < node.size(); index++) {
            path.add(Integer.toString(index));
            validateQuantities(document, node.get(index), path);
            path.removeLast();
        }
        boolean amounts = !path.isEmpty() && RESOURCE_LIST_FIELDS.contains(path.getLast());
        node.forEachEntry((name, value) -> {
            path.add(name);
            try {
                if (amounts && value.isValueNode()) {
                    Quantities.parse(value.asText());
                }
            } catch (IllegalArgumentException e) {
                String pointer = path.stream()
                        .map(segment -> "/" + escapePointerSegment(segment))
                        .collect(Collectors.joining());
                throw fieldError(document, pointer, String.valueOf(e.getMessage()));
            }
            validateQuantities(document, value, path);
            path.removeLast();
        });
    }

    /** Escapes a field name for use in a JSON pointer. */
    public static String escapePointerSegment(String name) {
        return name.replace("~", "~0").replace("/", "~1");
    }

    private static CommandException fieldError(ManifestDocument document, String pointer, String cause) {
        return document.errorAt(
                pointer,
                pointer.replaceAll("/(\\d+)(?=/|$)", "[$1]")
                                .replace('/', '.')
                                .replace("~1", "/")
                                .replaceFirst("^\\.", "")
                        + ": " + cause);
    }
}
