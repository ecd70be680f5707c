package io.merapi.admission.core.gpupod;

import static java.util.Objects.requireNonNullElse;

import io.merapi.api.Keys;
import io.merapi.api.WireValues;
import io.merapi.api.gpu.GpuRequestAnnotation;
import io.merapi.api.gpu.NodeGpuResource;
import io.merapi.api.pod.AutoGroups;
import io.merapi.api.pod.PartialPod;
import io.merapi.api.pod.PartialPodMetadata;
import io.merapi.api.resources.PodResources;
import io.merapi.api.resources.Quantities;
import io.merapi.api.vgpu.VgpuResources;
import java.util.Map;
import java.util.Set;

/**
 * A pod, reduced to what it takes or will take of a node.
 *
 * @param group its namespace and PodGroup, or empty for a pod that is a group of its own
 * @param queue the queue that it is or probably will be charged to, or empty
 * @param kind the kind of GPU that it was created for, or empty
 * @param vendor the vendor that it holds its group to, or empty
 * @param review see {@link GpuRequestAnnotation#review}
 * @param unschedulable whether the scheduler has found that it does not fit now
 */
public record GpuPodFacts(
        String group,
        String role,
        String queue,
        String kind,
        String vendor,
        String review,
        String node,
        int priority,
        Demand demand,
        boolean terminating,
        boolean unschedulable) {

    /** The reasons of a pod that waits for its PodGroup or for the rest of its gang, and so has not been tried yet. */
    private static final Set<String> NOT_TRIED = Set.of("NotEnoughTasks", "NotEnoughPodsOfTask", "PodGroupNotFound");

    /** A pod's requests, and its budget of GPU memory in bytes, which is 0 if it has none. */
    public record Demand(Map<String, Long> requests, long budget) {
        long of(String resource) {
            return requests.getOrDefault(resource, 0L);
        }

        /** How many whole cards it counts for. */
        double cardsOn(NodeGpuResource gpu) {
            double devices = of(gpu.resource()) > 0 && budget > 0 && gpu.sharedBy() > 1 && gpu.memory() > 0
                    ? (double) Math.min(budget, gpu.memory()) / gpu.memory()
                    : (double) of(gpu.resource()) / gpu.sharedBy();
            return devices * gpu.partition().slices() / gpu.partition().slicesPerGpu();
        }
    }

    /** Throws {@link IllegalArgumentException} if the pod's requests cannot be counted. */
    static GpuPodFacts of(PartialPod pod) {
        PartialPodMetadata metadata = pod.metadata();
        Map<String, String> annotations = metadata.annotations();
        GpuRequestAnnotation request = GpuRequestAnnotation.of(annotations);
        Map<String, Long> requests = PodResources.requests(pod);
        requests.put(Quantities.PODS, 1L);
        requests.values().removeIf(amount -> amount <= 0);
        // No node offers it. It is part of a card, which the budget stands for.
        requests.remove(VgpuResources.DEFAULT.percentage());
        String group = groupName(metadata);
        return new GpuPodFacts(
                group.isEmpty() ? "" : metadata.namespace() + "/" + group,
                annotations.getOrDefault(Keys.TASK_SPEC, metadata.labels().getOrDefault(Keys.TASK_SPEC, "")),
                annotations.getOrDefault(pod.isBound() ? Keys.BOUND_QUEUE : Keys.QUEUE_CHOICE, ""),
                metadata.labels().getOrDefault(Keys.GPU_KIND, ""),
                request == null || GpuRequestAnnotation.mayMixVendors(metadata) ? "" : request.vendor(),
                request == null ? "" : request.review(),
                pod.spec().nodeName(),
                requireNonNullElse(pod.spec().priority(), 0),
                new Demand(Map.copyOf(requests), pod.spec().gpuMemoryBudget()),
                pod.isMarkedForDeletion(),
                pod.status().conditions().stream()
                        .anyMatch(condition -> condition.type().equals("PodScheduled")
                                && condition.status().equals("False")
                                && !NOT_TRIED.contains(condition.reason())));
    }

    /** The name that its PodGroup has or will get. Empty if no other pod will be in that group. */
    static String groupName(PartialPodMetadata pod) {
        String named = pod.annotations().getOrDefault(Keys.GROUP_NAME, "");
        return WireValues.textOr(
                WireValues.textOr(named, pod.labels().getOrDefault(Keys.COSCHEDULING_GROUP, "")),
                AutoGroups.ownerOf(pod)
                        .map(owner -> AutoGroups.name(owner.getUid()))
                        .orElse(""));
    }

    GpuPodFacts inQueue(String name) {
        return new GpuPodFacts(
                group, role, name, kind, vendor, review, node, priority, demand, terminating, unschedulable);
    }

    boolean isInGroupOf(GpuPodFacts other) {
        return !group.isEmpty() && group.equals(other.group) && !terminating;
    }
}
