package io.merapi.scheduler.framework;

import io.merapi.api.placement.NodeConstraints;
import io.merapi.api.placement.NodeTaint;
import io.merapi.scheduler.cache.NodeClass;
import io.merapi.scheduler.cache.NodeTraits;
import io.merapi.scheduler.cache.Shape;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Says why a pod cannot use a class of nodes, by the filter plugins and by the checks that always apply. */
final class NodeClassFilters {
    private final List<NodeClassFilterPlugin> nodeFilters;

    NodeClassFilters(List<NodeClassFilterPlugin> nodeFilters) {
        this.nodeFilters = nodeFilters;
    }

    @Nullable
    String filterReason(Shape shape, NodeClass nodeClass) {
        NodeConstraints pod = shape.constraints();
        NodeTraits node = nodeClass.traits();
        String mismatch = shape.requirements()
                .hardware()
                .mismatchReason(
                        nodeClass.pool().architecture(), nodeClass.pool().gpus());
        if (mismatch != null) {
            return mismatch;
        }
        for (NodeTaint taint : node.taints()) {
            if (taint.meansOutOfService() && !pod.tolerates(taint)) {
                return taint.equals(NodeTaint.CORDONED) ? "are cordoned" : "are not ready";
            }
            // A pod that is pinned to a node tolerates every NoSchedule taint. It would never start on an unreachable
            // node, though, and its gang would wait for it.
            if (taint.equals(NodeTaint.UNREACHABLE)
                    && !pod.matchesNodeName(Map.of())
                    && pod.matchesNodeName(node.labels())) {
                return "are unreachable";
            }
        }
        // The node name is checked here so that a pod stays pinned even if the configuration ignores node affinity.
        return nodeFilters.stream()
                .map(filter -> filter.filterReason(pod, node))
                .filter(Objects::nonNull)
                .findFirst()
                .orElseGet(() -> pod.matchesNodeName(node.labels())
                        ? cardsTooSmall(shape, nodeClass)
                        : "are not the node that the pod names");
    }

    private static @Nullable String cardsTooSmall(Shape shape, NodeClass nodeClass) {
        String vgpuMismatch = nodeClass.pool().key().vgpu().mismatchReason(shape.cards());
        if (vgpuMismatch != null) {
            return vgpuMismatch;
        }
        return nodeClass
                .pool()
                .cards()
                .firstFull(shape.request(), shape.cards())
                .map(cards -> cards.describeTooSmall(shape.cards()))
                .orElse(null);
    }
}
