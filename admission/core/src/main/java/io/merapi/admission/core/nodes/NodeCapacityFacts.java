package io.merapi.admission.core.nodes;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Quantity;
import io.merapi.api.WireValues;
import io.merapi.api.labels.Requirement;
import io.merapi.api.placement.NodeConstraints;
import io.merapi.api.placement.NodeTaint;
import io.merapi.api.resources.Quantities;
import io.merapi.api.vgpu.VgpuKeys;
import io.merapi.api.vgpu.VgpuNode;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * A node, reduced to what decides which pods it could run if it were empty and healthy.
 *
 * @param inService whether it is ready and not cordoned now
 */
public record NodeCapacityFacts(
        Map<String, String> labels,
        List<NodeTaint> taints,
        Map<String, Long> allocatable,
        VgpuNode vgpu,
        boolean inService) {
    /** Kubernetes sets these taints for temporary conditions such as not-ready, so they are ignored. */
    private static final String NODE_CONDITION_TAINT_PREFIX = "node.kubernetes.io/";

    public NodeCapacityFacts(Map<String, String> labels, List<NodeTaint> taints, Map<String, Long> allocatable) {
        this(labels, taints, allocatable, VgpuNode.NONE, true);
    }

    public static NodeCapacityFacts of(Node node) {
        // The strings are interned to save memory, because most nodes have the same labels.
        var labels =
                new HashMap<>(Map.of(Requirement.NODE_NAME, node.getMetadata().getName()));
        WireValues.mapOrEmpty(node.getMetadata().getLabels())
                .forEach((key, value) ->
                        labels.put(key.intern(), WireValues.textOr(value, "").intern()));
        var allocatable = new HashMap<String, Long>();
        WireValues.mapOrEmpty(node.getStatus() == null ? null : node.getStatus().getAllocatable())
                .forEach((resource, quantity) -> allocatable.put(resource.intern(), amount(resource, quantity)));
        return new NodeCapacityFacts(
                Map.copyOf(labels),
                WireValues.listOrEmpty(
                                node.getSpec() == null ? null : node.getSpec().getTaints())
                        .stream()
                        .map(NodeTaint::of)
                        .filter(taint -> taint.isHard() && !taint.key().startsWith(NODE_CONDITION_TAINT_PREFIX))
                        .toList(),
                Map.copyOf(allocatable),
                VgpuNode.parse(WireValues.mapOrEmpty(node.getMetadata().getAnnotations())
                        .get(VgpuKeys.REGISTER)),
                isInService(node));
    }

    private static boolean isInService(Node node) {
        return !(node.getSpec() != null && Boolean.TRUE.equals(node.getSpec().getUnschedulable()))
                && WireValues.listOrEmpty(
                                node.getStatus() == null
                                        ? null
                                        : node.getStatus().getConditions())
                        .stream()
                        .noneMatch(condition ->
                                "Ready".equals(condition.getType()) && !"True".equals(condition.getStatus()));
    }

    private static long amount(String resource, Quantity quantity) {
        try {
            return Quantities.amount(resource, quantity);
        } catch (IllegalArgumentException tooLarge) {
            return Long.MAX_VALUE;
        }
    }

    public String label(String key) {
        return labels.getOrDefault(key, "");
    }

    public boolean satisfies(NodeConstraints pod) {
        return pod.matchesLabels(labels) && pod.firstUntolerated(taints) == null;
    }

    public long allocatableOf(String resource) {
        return allocatable.getOrDefault(resource, 0L);
    }
}
