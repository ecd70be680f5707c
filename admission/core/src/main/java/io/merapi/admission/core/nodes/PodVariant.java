package io.merapi.admission.core.nodes;

import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.merapi.admission.core.job.JobSizeLimits;
import io.merapi.api.gpu.NodeGpuResource;
import io.merapi.api.gpu.ReplicaBookings;
import io.merapi.api.placement.HardwareRequirement;
import io.merapi.api.placement.NodeConstraints;
import io.merapi.api.placement.PodFitCount;
import io.merapi.api.resources.PodResources;
import io.merapi.api.resources.Quantities;
import io.merapi.api.vgpu.VgpuResources;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A task's pod as it would be created for one kind of GPU, or just the pod if the task requests no merapi.io/gpu.
 *
 * @param budget the bytes that it books on a shared card, or 0 for an equal part
 * @param needsOwnCard whether it may not be on the same shared card as another pod of the job
 */
record PodVariant(
        HardwareRequirement hardware,
        Map<String, Long> requests,
        NodeConstraints constraints,
        long budget,
        boolean needsOwnCard,
        @Nullable VgpuFit vgpu) {
    static PodVariant of(HardwareRequirement hardware, JsonNode template, long budget, boolean needsOwnCard) {
        PodSpec pod = TemplateDecoder.podSpecOf(template);
        var requests = PodResources.requests(pod);
        requests.put(Quantities.PODS, 1L);
        requests.values().removeIf(amount -> amount <= 0);
        VgpuFit vgpu = VgpuFit.of(pod, template, requests);
        // No node offers the percentage.
        requests.remove(VgpuResources.DEFAULT.percentage());
        return new PodVariant(
                hardware,
                requests,
                NodeConstraints.of(
                        pod.getNodeSelector(),
                        pod.getAffinity() == null ? null : pod.getAffinity().getNodeAffinity(),
                        pod.getTolerations()),
                budget,
                needsOwnCard,
                vgpu);
    }

    PodVariant sharingCards() {
        return new PodVariant(hardware, requests, constraints, budget, false, vgpu);
    }

    long podsThatFitOn(NodeInventory.NodeWithGpus node) {
        long[] request = new long[requests.size()];
        long[] allocatable = new long[requests.size()];
        int position = 0;
        for (var resource : requests.entrySet()) {
            request[position] = resource.getValue();
            allocatable[position++] = node.facts().allocatableOf(resource.getKey());
        }
        long pods = Math.min(JobSizeLimits.MAX_PODS, PodFitCount.podsThatFit(request, allocatable));
        for (NodeGpuResource gpu : node.gpus()) {
            if (gpu.sharedBy() > 1 && uses(gpu)) {
                pods = Math.min(pods, podsThatFitOnSharedCards(gpu));
            }
        }
        return vgpu == null ? pods : Math.min(pods, vgpu.podsThatFitOn(node.facts(), needsOwnCard));
    }

    /** vGPU cards are chosen by the scheduler, so the rules for replicas do not apply to them. */
    boolean uses(NodeGpuResource gpu) {
        return vgpu == null && requests.containsKey(gpu.resource());
    }

    private long podsThatFitOnSharedCards(NodeGpuResource gpu) {
        long byMemory = ReplicaBookings.none(gpu).podsThatFit(budget, requests.getOrDefault(gpu.resource(), 1L));
        return needsOwnCard ? Math.min(1, byMemory) : byMemory;
    }
}
