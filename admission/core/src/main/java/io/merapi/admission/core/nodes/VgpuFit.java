package io.merapi.admission.core.nodes;

import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.merapi.api.resources.PodResources;
import io.merapi.api.vgpu.VgpuPodSpec;
import io.merapi.api.vgpu.VgpuRequest;
import io.merapi.api.vgpu.VgpuResources;
import io.merapi.api.vgpu.VgpuTemplate;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** What a task's pod asks of vGPU cards, under the default names of the resources. The scheduler alone knows others. */
record VgpuFit(VgpuRequest request, boolean spreadsGroup) {
    /** Null if the pod asks for none. Throws {@link IllegalArgumentException} if the scheduler would never place it. */
    static @Nullable VgpuFit of(PodSpec pod, JsonNode template, Map<String, Long> requests) {
        VgpuPodSpec spec = VgpuTemplate.specOf(pod, template.path("metadata"));
        VgpuRequest request = spec.request(requests, VgpuResources.DEFAULT);
        return request == null ? null : new VgpuFit(request, spec.spreadsGroup());
    }

    /** Why the scheduler would never place the template's pods, worded to follow "a pod has". */
    static Optional<String> unsupported(JsonNode template) {
        PodSpec pod;
        Map<String, Long> requests;
        try {
            pod = TemplateDecoder.podSpecOf(template);
            requests = PodResources.requests(pod);
        } catch (IllegalArgumentException | UnsupportedOperationException malformed) {
            // Other rules report that.
            return Optional.empty();
        }
        requests.values().removeIf(amount -> amount <= 0);
        try {
            of(pod, template, requests);
            return Optional.empty();
        } catch (IllegalArgumentException e) {
            return Optional.ofNullable(e.getMessage());
        }
    }

    long podsThatFitOn(NodeCapacityFacts node, boolean needsOwnCard) {
        long most = needsOwnCard || spreadsGroup ? 1 : Long.MAX_VALUE;
        return mismatchReason(node) != null
                ? 0
                : request.copiesOn(node.vgpu().cards().stream()
                        .filter(card -> request.filter().acceptsUuid(card.uuid()))
                        .mapToLong(card -> Math.min(most, request.copiesOn(card, 0, 0, 0))));
    }

    /** Why not even one pod fits on the node's cards, worded to follow "nodes". Null if one does. */
    @Nullable
    String mismatchReason(NodeCapacityFacts node) {
        String unusable = node.vgpu().unusableReason(node.allocatable(), VgpuResources.DEFAULT);
        return unusable != null ? unusable : request.mismatchReason(node.vgpu().cards(), VgpuResources.DEFAULT);
    }

    /** Null if some of the nodes have cards that would do. */
    @Nullable
    String explainNoFit(List<NodeCapacityFacts> nodes) {
        var reasons = new TreeSet<String>();
        for (NodeCapacityFacts node : nodes) {
            String reason = mismatchReason(node);
            if (reason == null) {
                return null;
            }
            reasons.add(reason);
        }
        return "the nodes that it may use " + String.join(", or ", reasons);
    }
}
