package io.merapi.api.vgpu;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.merapi.api.WireValues;
import io.merapi.api.pod.PartialPodSpec;
import io.merapi.api.resources.PodResources;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * What decides the cards of a task's future pods, besides their requests. With it, the scheduler holds cards and
 * chooses victims that suit the pods before they exist.
 *
 * @param labels the template's, for deviceshare.GPUExclusiveRules
 */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
public record VgpuTemplate(@Nullable VgpuPodSpec pod, Map<String, String> labels) {
    public static final VgpuTemplate NONE = new VgpuTemplate(null, Map.of());

    public VgpuTemplate {
        labels = WireValues.mapOrEmpty(labels);
    }

    /**
     * Null for a template that does not seem to ask for a vGPU. Only the scheduler knows renamed resources, and it then
     * goes by the pods once they exist.
     */
    public static @Nullable VgpuTemplate of(PodSpec pod, JsonNode metadata) {
        VgpuPodSpec spec = specOf(pod, metadata);
        return spec.annotations().isEmpty() && !VgpuResources.DEFAULT.isAnyIn(PodResources.requests(pod))
                ? null
                : new VgpuTemplate(spec.equals(VgpuPodSpec.PLAIN) ? null : spec, strings(metadata.path("labels")));
    }

    public static VgpuPodSpec specOf(PodSpec pod, JsonNode metadata) {
        return VgpuPodSpec.of(PartialPodSpec.of(pod), strings(metadata.path("annotations")));
    }

    private static Map<String, String> strings(JsonNode map) {
        var strings = new TreeMap<String, String>();
        map.forEachEntry((key, value) -> strings.put(key, value.asText("")));
        return strings;
    }

    public VgpuPodSpec spec() {
        return pod == null ? VgpuPodSpec.PLAIN : pod;
    }
}
