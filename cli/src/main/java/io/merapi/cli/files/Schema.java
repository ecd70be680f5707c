package io.merapi.cli.files;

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
import io.merapi.api.Quantities;
import io.merapi.api.Wire;
import io.merapi.api.batch.Job;
import io.merapi.cli.state.Failure;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Judges a manifest's fields as the API server would, since a misspelt one would silently change the answer. */
public final class Schema {
    private static final ObjectMapper STRICT = strict();
    private static final Set<String> AMOUNTS = Set.of(
            "allocatable",
            "capacity",
            "requests",
            "limits",
            "capability",
            "deserved",
            "resource",
            "minResources",
            "hard");

    private Schema() {}

    private static ObjectMapper strict() {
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

    public static void check(Document document, Class<? extends HasMetadata> kind) {
        check(document, "", kind);
        if (kind == Job.class) {
            IntStream.range(0, document.json().at("/spec/tasks").size())
                    .mapToObj(task -> "/spec/tasks/" + task + "/template")
                    .filter(place -> document.json().at(place).isObject())
                    .forEach(place -> check(document, place, PodTemplateSpec.class));
        }
        if (kind == Pod.class && document.json().at("/spec/containers").isEmpty()) {
            throw document.fault("/spec", "spec.containers is missing");
        }
        quantities(document, document.json(), new ArrayList<>());
    }

    private static void check(Document document, String place, Class<?> type) {
        try {
            STRICT.treeToValue(document.json().at(place), type);
        } catch (JsonMappingException e) {
            String pointer = place
                    + e.getPath().stream()
                            .map(step -> "/"
                                    + (step.getFieldName() == null ? step.getIndex() : escaped(step.getFieldName())))
                            .collect(Collectors.joining());
            throw fault(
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
                            Wire.cut(document.json().at(pointer).toString(), 60) + " is not "
                                    + shape(wrong.getTargetType());
                        default -> Wire.cut(document.json().at(pointer).toString(), 60) + " is not valid here";
                    });
        } catch (JsonProcessingException e) {
            throw fault(document, place, e.getOriginalMessage());
        }
    }

    private static String shape(Class<?> type) {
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

    /** {@code steps} lead to the part. They are joined only for a fault, as a place can be as long as the file. */
    private static void quantities(Document document, JsonNode part, List<String> steps) {
        for (int index = 0; part.isArray() && index < part.size(); index++) {
            steps.add(Integer.toString(index));
            quantities(document, part.get(index), steps);
            steps.removeLast();
        }
        boolean amounts = !steps.isEmpty() && AMOUNTS.contains(steps.getLast());
        part.forEachEntry((name, value) -> {
            steps.add(name);
            try {
                if (amounts && value.isValueNode()) {
                    Quantities.parse(value.asText());
                }
            } catch (IllegalArgumentException e) {
                String pointer = steps.stream().map(step -> "/" + escaped(step)).collect(Collectors.joining());
                throw fault(document, pointer, String.valueOf(e.getMessage()));
            }
            quantities(document, value, steps);
            steps.removeLast();
        });
    }

    /** As one step of a JSON pointer. */
    public static String escaped(String name) {
        return name.replace("~", "~0").replace("/", "~1");
    }

    private static Failure fault(Document document, String pointer, String cause) {
        return document.fault(
                pointer,
                pointer.replaceAll("/(\\d+)(?=/|$)", "[$1]")
                                .replace('/', '.')
                                .replace("~1", "/")
                                .replaceFirst("^\\.", "")
                        + ": " + cause);
    }
}
