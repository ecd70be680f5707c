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

    static DeviceNodeSelector node(String name) {
        return new DeviceNodeSelector(
                false, List.of(List.of(new Requirement(Requirement.NODE_NAME, "In", List.of(name)))));
    }

    /**
     * The nodes that can use all of these slices, given that some node can. The requirements are ordered as the API
     * server returns them, so that the written allocation compares equal.
     */
    public static DeviceNodeSelector common(List<ResourceSliceFacts> slices) {
        for (ResourceSliceFacts slice : slices) {
            if (!slice.node().isEmpty()) {
                return slice.nodes();
            }
        }
        List<Requirement> term = slices.stream()
                .flatMap(slice -> slice.nodes().terms().stream())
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
