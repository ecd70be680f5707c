package io.merapi.admission.core.nodes;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.merapi.api.Json;
import io.merapi.api.batch.JobSpec;
import org.jspecify.annotations.Nullable;

/** Decodes a job's pod templates, within a limit on their size. */
final class TemplateDecoder {
    /** Templates with more JSON values are not examined, because each value may be compared with every node. */
    private static final int MAX_JSON_VALUES = 20_000;

    private TemplateDecoder() {}

    /** Throws {@link IllegalArgumentException} for a template that is malformed, or so large that decoding it could exhaust the heap. */
    static PodSpec podSpecOf(JsonNode template) {
        if (countJsonValues(template) > MAX_JSON_VALUES) {
            throw new IllegalArgumentException("the template is too large to examine");
        }
        return requireNonNullElse(
                Json.MAPPER.convertValue(
                        Json.dropNulls(template.<JsonNode>deepCopy()).get("spec"), PodSpec.class),
                new PodSpec());
    }

    static boolean areTooLarge(JobSpec spec) {
        return spec.tasks().stream()
                        .mapToInt(task -> countJsonValues(task.template()))
                        .sum()
                > MAX_JSON_VALUES;
    }

    private static int countJsonValues(@Nullable JsonNode json) {
        return json == null
                ? 0
                : 1
                        + json.valueStream()
                                .mapToInt(TemplateDecoder::countJsonValues)
                                .sum();
    }
}
