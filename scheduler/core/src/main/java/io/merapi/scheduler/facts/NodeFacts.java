package io.merapi.scheduler.facts;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.NodeSpec;
import io.fabric8.kubernetes.api.model.NodeStatus;
import io.fabric8.kubernetes.api.model.Taint;
import io.merapi.api.WireValues;
import io.merapi.api.labels.Requirement;
import io.merapi.api.nodefailure.LostPods;
import io.merapi.api.placement.NodeTaint;
import io.merapi.api.vgpu.VgpuKeys;
import io.merapi.api.vgpu.VgpuNode;
import io.merapi.scheduler.facts.parsing.QuantityParser;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;

/**
 * What the scheduler keeps of a node.
 *
 * @param labels also holds the node's name, so that a {@code matchFields} term is matched like a label
 * @param taints also holds a taint for being cordoned, and one for not being ready
 * @param images the size in bytes of each image on the node, under each of its names
 */
public record NodeFacts(
        String name,
        Map<String, String> labels,
        List<NodeTaint> taints,
        Map<String, Long> allocatable,
        VgpuNode vgpu,
        boolean unreachable,
        Map<String, Long> images)
        implements Change {
    public static NodeFacts of(Node node) {
        String name = node.getMetadata().getName();
        NodeSpec spec = requireNonNullElse(node.getSpec(), new NodeSpec());
        NodeStatus status = requireNonNullElse(node.getStatus(), new NodeStatus());
        var labels = new HashMap<>(WireValues.mapOrEmpty(node.getMetadata().getLabels()));
        labels.put(Requirement.NODE_NAME, name);
        var taints = new TreeSet<>(Comparator.comparing(NodeTaint::toString));
        for (Taint taint : WireValues.listOrEmpty(spec.getTaints())) {
            taints.add(NodeTaint.of(taint));
        }
        if (Boolean.TRUE.equals(spec.getUnschedulable())) {
            taints.add(NodeTaint.CORDONED);
        }
        if (WireValues.listOrEmpty(status.getConditions()).stream()
                .anyMatch(condition -> "Ready".equals(condition.getType()) && !"True".equals(condition.getStatus()))) {
            taints.add(NodeTaint.NOT_READY);
        }
        return new NodeFacts(
                name,
                Map.copyOf(labels),
                List.copyOf(taints),
                QuantityParser.nodeAmounts(status.getAllocatable()),
                VgpuNode.parse(WireValues.mapOrEmpty(node.getMetadata().getAnnotations())
                        .get(VgpuKeys.REGISTER)),
                LostPods.isUnreachable(node),
                images(status));
    }

    public NodeFacts(String name, Map<String, String> labels, List<NodeTaint> taints, Map<String, Long> allocatable) {
        this(name, labels, taints, allocatable, VgpuNode.NONE, false, Map.of());
    }

    /** For comparing nodes: their images change often, and have no effect on which pods fit. */
    public NodeFacts withoutImages() {
        return new NodeFacts(name, labels, taints, allocatable, vgpu, unreachable, Map.of());
    }

    private static Map<String, Long> images(NodeStatus status) {
        var sizes = new HashMap<String, Long>();
        WireValues.listOrEmpty(status.getImages())
                .forEach(image -> WireValues.listOrEmpty(image.getNames())
                        .forEach(name -> sizes.put(name, requireNonNullElse(image.getSizeBytes(), 0L))));
        return sizes;
    }
}
