package io.merapi.admission.core.gpupod;

import io.merapi.admission.core.nodes.NodeCapacityFacts;
import io.merapi.api.gpu.NodeGpuResource;
import io.merapi.api.gpu.ReplicaBookings;
import io.merapi.api.vgpu.VgpuResources;
import java.util.HashMap;
import java.util.Map;

/** What pods take of one node and of its GPUs of one kind. It is changed to count how many more would fit. */
final class NodeUsage {
    private final NodeCapacityFacts node;
    private final NodeGpuResource gpu;
    private final Map<String, Long> used = new HashMap<>();
    private ReplicaBookings bookings;
    private boolean hasGroupMember;

    NodeUsage(NodeCapacityFacts node, NodeGpuResource gpu) {
        this.node = node;
        this.gpu = gpu;
        this.bookings = ReplicaBookings.none(gpu);
    }

    NodeCapacityFacts node() {
        return node;
    }

    void add(GpuPodFacts.Demand pod, boolean isGroupMember) {
        pod.requests().forEach((resource, amount) -> used.merge(resource, amount, NodeUsage::saturatedSum));
        if (pod.of(gpu.resource()) > 0) {
            bookings = bookings.plus(bookings.bytesFor(pod.budget()), pod.of(gpu.resource()));
            hasGroupMember |= isGroupMember;
        }
    }

    /** With {@code apart}, a node whose cards are shared takes one pod of the group, since the kubelet picks the card. */
    boolean fits(GpuPodFacts.Demand pod, boolean apart) {
        boolean hasResources = pod.requests().entrySet().stream()
                .allMatch(request -> request.getValue()
                        <= node.allocatableOf(request.getKey()) - used.getOrDefault(request.getKey(), 0L));
        if (!hasResources || gpu.sharedBy() == 1) {
            return hasResources;
        }
        return gpu.resource().equals(VgpuResources.DEFAULT.number())
                ? fitsInVgpuTotal(pod)
                : !(apart && hasGroupMember)
                        && bookings.podsThatFit(pod.budget(), Math.max(1, pod.of(gpu.resource()))) > 0;
    }

    /** The scheduler picks vGPU cards, so the memory of all the node's cards is a fair estimate. */
    private boolean fitsInVgpuTotal(GpuPodFacts.Demand pod) {
        double cards = (double) node.allocatableOf(gpu.resource()) / gpu.sharedBy();
        return bookings.bytesFor(pod.budget())
                        + bookings.booked().entrySet().stream()
                                .mapToDouble(each -> (double) each.getKey() * each.getValue())
                                .sum()
                <= cards * gpu.memory();
    }

    private static long saturatedSum(long a, long b) {
        return Math.min(a, Long.MAX_VALUE - b) + b;
    }
}
