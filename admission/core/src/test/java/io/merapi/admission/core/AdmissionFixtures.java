package io.merapi.admission.core;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.core.JsonPointer;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import io.merapi.admission.core.config.AdmissionSettings;
import io.merapi.admission.core.queue.QueueSnapshot;
import io.merapi.admission.core.queue.QueueValidationFacts;
import io.merapi.admission.core.review.AdmissionRequest;
import io.merapi.admission.core.review.AdmissionResponse;
import io.merapi.admission.core.review.Operation;
import io.merapi.admission.core.review.ValidationResult;
import io.merapi.api.Json;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.OptionalInt;
import java.util.function.Function;
import java.util.stream.Stream;

/** Builds objects from the inside of a YAML flow mapping, and admission requests for them. */
public final class AdmissionFixtures {
    public static final AdmissionSettings SETTINGS = new AdmissionSettings(List.of("volcano", "second"), 5, true, true);

    /** As when the pods cannot be listed in time. */
    public static final Function<String, OptionalInt> POD_COUNT_UNKNOWN = _ -> OptionalInt.empty();

    private static final YAMLMapper YAML = new YAMLMapper();

    private AdmissionFixtures() {}

    public static ObjectNode yaml(String fields) {
        try {
            return (ObjectNode) YAML.readTree("{" + fields + "}");
        } catch (JsonProcessingException e) {
            throw new UncheckedIOException(e);
        }
    }

    public static ObjectNode object(String name, String spec) {
        return yaml("metadata: {name: %s}, spec: {%s}".formatted(name, spec));
    }

    /** A job named j. */
    public static ObjectNode job(String spec) {
        return object("j", spec);
    }

    public static ObjectNode with(ObjectNode object, String pointer, String value) {
        ObjectNode copy = object.deepCopy();
        JsonPointer place = JsonPointer.compile(pointer);
        copy.withObject(place.head())
                .set(place.last().getMatchingProperty(), yaml("v: " + value).get("v"));
        return copy;
    }

    public static ObjectNode annotated(ObjectNode object, String key, String value) {
        ObjectNode copy = object.deepCopy();
        copy.withObject("/metadata/annotations").put(key, value);
        return copy;
    }

    /** As kubectl apply sends it. */
    public static ObjectNode applied(ObjectNode manifest) {
        return annotated(manifest, "kubectl.kubernetes.io/last-applied-configuration", manifest.toString());
    }

    public static QueueSnapshot queues(ObjectNode... queues) {
        return new QueueSnapshot(Stream.concat(Stream.of(object("root", ""), object("default", "")), Stream.of(queues))
                .map(QueueValidationFacts::of)
                .toList());
    }

    public static AdmissionRequest creating(ObjectNode object) {
        return new AdmissionRequest("uid", Operation.CREATE, "ns", object, Json.object(), Json.object(), true);
    }

    public static AdmissionRequest updating(ObjectNode old, ObjectNode object) {
        return new AdmissionRequest("uid", Operation.UPDATE, "ns", object, old, Json.object(), true);
    }

    public static AdmissionRequest deleting(ObjectNode old) {
        return new AdmissionRequest("uid", Operation.DELETE, "ns", Json.object(), old, Json.object(), true);
    }

    /** Applies the patch as the API server would: the parent of each added field must exist. */
    public static ObjectNode patched(ObjectNode object, AdmissionResponse response) {
        ObjectNode copy = object.deepCopy();
        for (JsonNode operation : response.patch()) {
            JsonPointer path = JsonPointer.compile(operation.path("path").asText());
            if (operation.path("op").asText().equals("remove")) {
                assertThat(((ObjectNode) copy.at(path.head()))
                                .remove(path.last().getMatchingProperty()))
                        .isNotNull();
                continue;
            }
            assertThat(operation.path("op").asText()).isEqualTo("add");
            ((ObjectNode) copy.at(path.head()))
                    .set(
                            path.last().getMatchingProperty(),
                            operation.get("value").deepCopy());
        }
        return copy;
    }

    public static void assertOnly(List<String> lines, String start) {
        assertThat(lines).singleElement().asString().startsWith(start);
    }

    public static void assertClean(ValidationResult result) {
        assertThat(result.errors()).isEmpty();
        assertThat(result.warnings()).isEmpty();
    }
}
