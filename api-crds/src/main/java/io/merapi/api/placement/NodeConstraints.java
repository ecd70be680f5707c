package io.merapi.api.placement;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.NodeAffinity;
import io.fabric8.kubernetes.api.model.Toleration;
import io.merapi.api.WireValues;
import io.merapi.api.labels.Requirement;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A pod's node selector, node affinity and tolerations.
 *
 * @param affinity the required terms, of which one must match unless there are none
 */
public record NodeConstraints(
        List<Requirement> selector,
        List<List<Requirement>> affinity,
        List<PreferredTerm> preferences,
        List<TolerationFacts> tolerations) {
    public static final NodeConstraints NONE = new NodeConstraints(List.of(), List.of(), List.of(), List.of());

    public record PreferredTerm(int weight, List<Requirement> term) {}

    public record TolerationFacts(String key, boolean anyValue, String value, String effect) {
        boolean covers(NodeTaint taint) {
            return (effect.isEmpty() || effect.equals(taint.effect()))
                    && (key.isEmpty() || key.equals(taint.key()))
                    && (anyValue || value.equals(taint.value()));
        }
    }

    public static NodeConstraints of(
            @Nullable Map<String, String> nodeSelector,
            @Nullable NodeAffinity nodeAffinity,
            @Nullable List<Toleration> tolerations) {
        NodeAffinity affinity = requireNonNullElse(nodeAffinity, new NodeAffinity());
        var required = affinity.getRequiredDuringSchedulingIgnoredDuringExecution();
        return new NodeConstraints(
                new TreeMap<>(WireValues.mapOrEmpty(nodeSelector))
                        .entrySet().stream()
                                .map(label -> new Requirement(
                                        label.getKey(), "In", List.of(WireValues.textOr(label.getValue(), ""))))
                                .toList(),
                required == null
                        ? List.of()
                        : WireValues.listOrEmpty(required.getNodeSelectorTerms()).stream()
                                .map(Requirement::of)
                                .toList(),
                WireValues.listOrEmpty(affinity.getPreferredDuringSchedulingIgnoredDuringExecution()).stream()
                        .map(preferred -> new PreferredTerm(
                                requireNonNullElse(preferred.getWeight(), 0),
                                Requirement.of(preferred.getPreference())))
                        .toList(),
                WireValues.listOrEmpty(tolerations).stream()
                        .map(toleration -> new TolerationFacts(
                                WireValues.textOr(toleration.getKey(), ""),
                                "Exists".equals(toleration.getOperator()),
                                WireValues.textOr(toleration.getValue(), ""),
                                WireValues.textOr(toleration.getEffect(), "")))
                        .toList());
    }

    /** With more labels to match, and more tolerations. */
    public NodeConstraints and(Map<String, String> nodeSelector, List<Toleration> tolerated) {
        NodeConstraints more = of(nodeSelector, null, tolerated);
        return new NodeConstraints(
                Stream.concat(selector.stream(), more.selector.stream())
                        .distinct()
                        .sorted(Comparator.comparing(Requirement::key))
                        .toList(),
                affinity,
                preferences,
                Stream.concat(tolerations.stream(), more.tolerations.stream()).toList());
    }

    public boolean tolerates(NodeTaint taint) {
        return tolerations.stream().anyMatch(toleration -> toleration.covers(taint));
    }

    /** The first taint that keeps the pod off a node, or null. PreferNoSchedule taints never do. */
    public @Nullable NodeTaint firstUntolerated(List<NodeTaint> taints) {
        for (NodeTaint taint : taints) {
            if (taint.isHard() && !tolerates(taint)) {
                return taint;
            }
        }
        return null;
    }

    /** Whether the labels match both the node selector and the required node affinity. */
    public boolean matchesLabels(Map<String, String> labels) {
        return matchesNodeSelector(labels) && matchesNodeAffinity(labels);
    }

    /** Every label requirement, whether required or preferred. */
    public Stream<Requirement> requirements() {
        return Stream.concat(
                        Stream.concat(Stream.of(selector), affinity.stream()),
                        preferences.stream().map(PreferredTerm::term))
                .flatMap(List::stream);
    }

    public boolean matchesNodeSelector(Map<String, String> labels) {
        return selector.stream().allMatch(label -> label.matches(labels));
    }

    public boolean matchesNodeAffinity(Map<String, String> labels) {
        return affinity.isEmpty() || affinity.stream().anyMatch(term -> Requirement.allMatch(term, labels));
    }

    /** Whether the affinity would hold if only the node's name counted. */
    public boolean matchesNodeName(Map<String, String> labels) {
        return affinity.isEmpty()
                || affinity.stream()
                        .anyMatch(term -> term.stream()
                                .allMatch(requirement -> !requirement.key().equals(Requirement.NODE_NAME)
                                        || requirement.matches(labels)));
    }
}
