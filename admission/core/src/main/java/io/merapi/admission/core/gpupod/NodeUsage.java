package io.merapi.admission.core.gpupod;

import io.merapi.admission.core.nodes.NodeCapacityFacts;
import io.merapi.api.gpu.NodeGpuResource;
import io.merapi.api.vgpu.VgpuResources;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** What pods take of one node and of its GPUs of one kind. It is changed to count how many more would fit. */
final class NodeUsage {
    private final NodeCapacityFacts node;
    private final NodeGpuResource gpu;
    private final Map<String, Long> used = new HashMap<>();
    private final List<Long> bookings = new ArrayList<>();
    private boolean hasGroupMember;

    NodeUsage(NodeCapacityFacts node, NodeGpuResource gpu) {
        this.node = node;
        this.gpu = gpu;
    }

    NodeCapacityFacts node() {
        return node;
    }

    void add(GpuPodFacts.Demand pod, boolean isGroupMember) {
        pod.requests().forEach((resource, amount) -> used.merge(resource, amount, NodeUsage::saturatedSum));
        if (pod.of(gpu.resource()) > 0) {
            bookings.add(pod.bookingOn(gpu));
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
                : !(apart && hasGroupMember) && fitsOnAnyCard(pod);
    }

    /** The scheduler picks vGPU cards, so the memory of all the node's cards is a fair estimate. */
    private boolean fitsInVgpuTotal(GpuPodFacts.Demand pod) {
        double cards = (double) node.allocatableOf(gpu.resource()) / gpu.sharedBy();
        return pod.bookingOn(gpu)
                        + bookings.stream().mapToDouble(bytes -> bytes).sum()
                <= cards * gpu.memory();
    }

    /** At worst, the kubelet puts the pod on a card with the largest other bookings. */
    private boolean fitsOnAnyCard(GpuPodFacts.Demand pod) {
        return pod.bookingOn(gpu)
                <= gpu.memory()
                        - bookings.stream()
                                .sorted(Comparator.reverseOrder())
                                .limit(gpu.sharedBy() - 1L)
                                .reduce(0L, NodeUsage::saturatedSum);
    }

    private static long saturatedSum(long a, long b) {
        return Math.min(a, Long.MAX_VALUE - b) + b;
    }
}
