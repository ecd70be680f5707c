package io.merapi.api.gpu;

import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.api.Json;
import io.merapi.api.WireValues;
import java.time.Instant;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The value of the annotation merapi.io/gpu-replacement. The scheduler writes it on a PodGroup before it deletes waiting
 * pods that could start on another kind of GPU, and admission gives their replacements those kinds.
 *
 * @param until when admission stops following it
 * @param pods for each task and kind, how many pods the group should have once they are replaced
 */
public record GpuReplacementAnnotation(Instant until, Map<String, Map<String, Integer>> pods) {
    public static final GpuReplacementAnnotation NONE = new GpuReplacementAnnotation(Instant.EPOCH, Map.of());

    /** Whatever is malformed is left out. */
    public static GpuReplacementAnnotation of(@Nullable String text) {
        JsonNode tree = Json.parseAnnotation(text);
        var pods = new TreeMap<String, Map<String, Integer>>();
        tree.path("pods")
                .forEachEntry((task, kinds) -> kinds.forEachEntry((kind, count) ->
                        pods.computeIfAbsent(task, _ -> new TreeMap<>()).put(kind, count.asInt())));
        return new GpuReplacementAnnotation(
                WireValues.timeOrEpoch(tree.path("until").textValue()), pods);
    }

    public String toAnnotation() {
        return Json.text(
                Json.object().put("until", WireValues.formatTime(until)).set("pods", Json.MAPPER.valueToTree(pods)));
    }
}
