package io.merapi.scheduler.facts.dra;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.NodeSelector;
import io.merapi.api.Json;
import io.merapi.api.WireValues;
import io.merapi.api.labels.Requirement;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The nodes from which devices can be used: all of them, or those that meet one of the terms. */
public record DeviceNodeSelector(boolean everywhere, List<List<Requirement>> terms) {
    static final DeviceNodeSelector EVERYWHERE = new DeviceNodeSelector(true, List.of());
    static final DeviceNodeSelector NOWHERE = new DeviceNodeSelector(false, List.of());

    static DeviceNodeSelector of(@Nullable NodeSelector selector) {
        return selector == null
                ? EVERYWHERE
                : new DeviceNodeSelector(
                        false,
                        WireValues.listOrEmpty(selector.getNodeSelectorTerms()).stream()
                                .map(Requirement::of)
                                .toList());
    }

    /** From the fields with which a slice or a device names its nodes. Any unknown way of doing so matches no node. */
    static DeviceNodeSelector of(
            @Nullable String nodeName, @Nullable Boolean allNodes, @Nullable NodeSelector selector) {
        if (nodeName != null && !nodeName.isEmpty()) {
            return node(nodeName);
        }
        if (Boolean.TRUE.equals(allNodes)) {
            return EVERYWHERE;
        }
        DeviceNodeSelector selected = of(selector);
        return selected.terms().size() == 1 ? selected : NOWHERE;
    }

    private static DeviceNodeSelector node(String name) {
        return new DeviceNodeSelector(
                false, List.of(List.of(new Requirement(Requirement.NODE_NAME, "In", List.of(name)))));
    }

    /**
     * The nodes that can use all of these devices, which were chosen for that node. The requirements are ordered as the
     * API server returns them, so that the written allocation compares equal.
     */
    public static DeviceNodeSelector common(List<DeviceFacts> devices, String nodeName) {
        DeviceNodeSelector onlyThatNode = node(nodeName);
        if (devices.stream()
                .anyMatch(device -> device.bindsToNode() || device.nodes().equals(onlyThatNode))) {
            return onlyThatNode;
        }
        List<Requirement> term = devices.stream()
                .flatMap(device -> device.nodes().terms().stream())
                .flatMap(List::stream)
                .distinct()
                .sorted(Comparator.comparing(DeviceNodeSelector::isOnNodeName))
                .toList();
        return term.isEmpty() ? EVERYWHERE : new DeviceNodeSelector(false, List.of(term));
    }

    public boolean matches(Map<String, String> nodeLabels) {
        return everywhere || terms.stream().anyMatch(term -> Requirement.allMatch(term, nodeLabels));
    }

    public ObjectNode toJson() {
        ObjectNode selector = Json.object();
        for (List<Requirement> term : terms) {
            ObjectNode written = selector.withArrayProperty("nodeSelectorTerms").addObject();
            for (Requirement requirement : term) {
                ObjectNode expression = written.withArrayProperty(
                                isOnNodeName(requirement) ? "matchFields" : "matchExpressions")
                        .addObject()
                        .put("key", isOnNodeName(requirement) ? "metadata.name" : requirement.key())
                        .put("operator", requirement.operator());
                requirement
                        .values()
                        .forEach(value -> expression.withArrayProperty("values").add(value));
            }
        }
        return selector;
    }

    private static boolean isOnNodeName(Requirement requirement) {
        return requirement.key().equals(Requirement.NODE_NAME);
    }
}
