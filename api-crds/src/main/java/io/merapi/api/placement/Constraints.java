package io.merapi.api.placement;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.NodeAffinity;
import io.fabric8.kubernetes.api.model.Toleration;
import io.merapi.api.Wire;
import io.merapi.api.labels.Requirement;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a pod asks of a node besides room.
 *
 * @param affinity terms of which one must match, unless there are none
 */
public record Constraints(
        List<Requirement> selector,
        List<List<Requirement>> affinity,
        List<Preference> preferences,
        List<Tolerance> tolerations) {
    public static final Constraints NONE = new Constraints(List.of(), List.of(), List.of(), List.of());

    public record Preference(int weight, List<Requirement> term) {}

    public record Tolerance(String key, boolean anyValue, String value, String effect) {
        boolean covers(NodeTaint taint) {
            return (effect.isEmpty() || effect.equals(taint.effect()))
                    && (key.isEmpty() || key.equals(taint.key()))
                    && (anyValue || value.equals(taint.value()));
        }
    }

    public static Constraints of(
            @Nullable Map<String, String> nodeSelector,
            @Nullable NodeAffinity nodeAffinity,
            @Nullable List<Toleration> tolerations) {
        NodeAffinity affinity = requireNonNullElse(nodeAffinity, new NodeAffinity());
        var required = affinity.getRequiredDuringSchedulingIgnoredDuringExecution();
        return new Constraints(
                new TreeMap<>(Wire.map(nodeSelector))
                        .entrySet().stream()
                                .map(label ->
                                        new Requirement(label.getKey(), "In", List.of(Wire.text(label.getValue(), ""))))
                                .toList(),
                required == null
                        ? List.of()
                        : Wire.list(required.getNodeSelectorTerms()).stream()
                                .map(Requirement::of)
                                .toList(),
                Wire.list(affinity.getPreferredDuringSchedulingIgnoredDuringExecution()).stream()
                        .map(preferred -> new Preference(
                                requireNonNullElse(preferred.getWeight(), 0),
                                Requirement.of(preferred.getPreference())))
                        .toList(),
                Wire.list(tolerations).stream()
                        .map(toleration -> new Tolerance(
                                Wire.text(toleration.getKey(), ""),
                                "Exists".equals(toleration.getOperator()),
                                Wire.text(toleration.getValue(), ""),
                                Wire.text(toleration.getEffect(), "")))
                        .toList());
    }

    /** With more labels to match, and more tolerations. */
    public Constraints and(Map<String, String> nodeSelector, List<Toleration> tolerated) {
        Constraints more = of(nodeSelector, null, tolerated);
        return new Constraints(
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

    /** Every test of labels, required or preferred. */
    public Stream<Requirement> requirements() {
        return Stream.concat(
                        Stream.concat(Stream.of(selector), affinity.stream()),
                        preferences.stream().map(Preference::term))
                .flatMap(List::stream);
    }

    public boolean selects(Map<String, String> labels) {
        return selector.stream().allMatch(label -> label.matches(labels));
    }

    public boolean hasAffinityTo(Map<String, String> labels) {
        return affinity.isEmpty() || affinity.stream().anyMatch(term -> Requirement.allMatch(term, labels));
    }

    /** Whether the affinity would hold if only the node's name counted. */
    public boolean allowsName(Map<String, String> labels) {
        return affinity.isEmpty()
                || affinity.stream()
                        .anyMatch(term -> term.stream()
                                .allMatch(test -> !test.key().equals(Requirement.NODE_NAME) || test.matches(labels)));
    }
}
