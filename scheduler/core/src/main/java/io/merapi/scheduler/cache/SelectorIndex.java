package io.merapi.scheduler.cache;

import io.merapi.api.labels.Requirement;
import io.merapi.scheduler.facts.pod.PackedLabels;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Finds the selectors that may select a pod, by one label that each requires. So a selector for each job costs the pods
 * of other jobs nothing.
 */
final class SelectorIndex {
    /** By the label's key, then by its value. */
    private final Map<String, Map<String, Set<SelectorMatches>>> byLabel = new HashMap<>();

    private final Set<SelectorMatches> others = new HashSet<>();

    boolean isEmpty() {
        return byLabel.isEmpty() && others.isEmpty();
    }

    void add(SelectorMatches matches) {
        Requirement label = matches.selector.requiredLabel();
        if (label == null) {
            others.add(matches);
            return;
        }
        byLabel.computeIfAbsent(label.key(), _ -> new HashMap<>())
                .computeIfAbsent(label.values().getFirst(), _ -> new HashSet<>())
                .add(matches);
    }

    void remove(SelectorMatches matches) {
        Requirement label = matches.selector.requiredLabel();
        if (label == null) {
            others.remove(matches);
            return;
        }
        byLabel.computeIfPresent(label.key(), (_, byValue) -> {
            byValue.computeIfPresent(
                    label.values().getFirst(),
                    (_, affinity) -> affinity.remove(matches) && affinity.isEmpty() ? null : affinity);
            return byValue.isEmpty() ? null : byValue;
        });
    }

    void addCandidates(PackedLabels pod, List<SelectorMatches> into) {
        into.addAll(others);
        byLabel.forEach((key, byValue) -> into.addAll(byValue.getOrDefault(pod.get(key), Set.of())));
    }
}
