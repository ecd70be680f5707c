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
import io.merapi.scheduler.facts.parsing.QuantityParser;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;

/** A node. Its name is also among its labels, and being cordoned or not ready among its taints. */
public record NodeFacts(
        String name,
        Map<String, String> labels,
        List<NodeTaint> taints,
        Map<String, Long> allocatable,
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
                LostPods.isUnreachable(node),
                images(status));
    }

    public NodeFacts(String name, Map<String, String> labels, List<NodeTaint> taints, Map<String, Long> allocatable) {
        this(name, labels, taints, allocatable, false, Map.of());
    }

    /** Images come and go all day, and change nothing about what fits. */
    public NodeFacts withoutImages() {
        return new NodeFacts(name, labels, taints, allocatable, unreachable, Map.of());
    }

    /** The size of each image, under each of its names. */
    private static Map<String, Long> images(NodeStatus status) {
        var sizes = new HashMap<String, Long>();
        WireValues.listOrEmpty(status.getImages())
                .forEach(image -> WireValues.listOrEmpty(image.getNames())
                        .forEach(name -> sizes.put(name, requireNonNullElse(image.getSizeBytes(), 0L))));
        return sizes;
    }
}
