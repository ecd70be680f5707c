package io.merapi.admission.core.gpupod;

import io.merapi.admission.core.nodes.NodeCapacityFacts;
import io.merapi.api.gpu.NodeGpuResource;
import io.merapi.api.gpu.ReplicaBookings;
import io.merapi.api.vgpu.VgpuResources;
import java.util.HashMap;
import java.util.Map;

/**
 * What pods take of one node and of its GPUs of one kind. It is immutable.
 *
 * @param freeUnits how many units of the GPUs' resource are left
 */
record NodeUsage(
        NodeCapacityFacts node, NodeGpuResource gpu, Map<String, Long> used, ReplicaBookings bookings, long freeUnits) {
    static NodeUsage none(NodeCapacityFacts node, NodeGpuResource gpu) {
        return new NodeUsage(node, gpu, Map.of(), ReplicaBookings.none(gpu), node.allocatableOf(gpu.resource()));
    }

    /** More than one copy may be added only if they fit, so that the product cannot overflow. */
    NodeUsage plus(GpuPodFacts.Demand pod, int copies) {
        var next = new HashMap<>(used);
        pod.requests().forEach((resource, amount) -> next.merge(resource, amount * copies, NodeUsage::saturatedSum));
        long units = pod.of(gpu.resource()) * copies;
        return new NodeUsage(
                node,
                gpu,
                next,
                units > 0 && gpu.sharedBy() > 1 ? bookings.plus(bookings.bytesFor(pod.budget()), units) : bookings,
                Math.max(0, freeUnits - units));
    }

    /** How many copies of a pod that asks for these GPUs fit, up to {@code most}. */
    int copiesThatFit(GpuPodFacts.Demand pod, int most) {
        if (freeUnits == 0) {
            return 0;
        }
        long copies = most;
        for (Map.Entry<String, Long> request : pod.requests().entrySet()) {
            long free = node.allocatableOf(request.getKey()) - used.getOrDefault(request.getKey(), 0L);
            copies = Math.min(copies, Math.max(0, free) / request.getValue());
        }
        if (copies == 0 || gpu.sharedBy() == 1) {
            return (int) copies;
        }
        long units = Math.max(1, pod.of(gpu.resource()));
        return (int) Math.min(
                copies, kubeletPicksCard() ? bookings.podsThatFit(pod.budget(), units) : copiesInVgpuTotal(pod, units));
    }

    /** Whether any two of the node's pods may end up on one card. */
    boolean kubeletPicksCard() {
        return gpu.sharedBy() > 1 && !gpu.resource().equals(VgpuResources.DEFAULT.number());
    }

    /** The scheduler picks vGPU cards, so the memory of all the node's cards is a fair estimate. */
    private long copiesInVgpuTotal(GpuPodFacts.Demand pod, long units) {
        double cards = (double) node.allocatableOf(gpu.resource()) / gpu.sharedBy();
        double booked = bookings.booked().entrySet().stream()
                .mapToDouble(each -> (double) each.getKey() * each.getValue())
                .sum();
        long bytes = bookings.bytesFor(pod.budget());
        return bytes == 0 ? Long.MAX_VALUE : (long) Math.max(0, (cards * gpu.memory() - booked) / bytes / units);
    }

    private static long saturatedSum(long a, long b) {
        return Math.min(a, Long.MAX_VALUE - b) + b;
    }
}
