package io.merapi.scheduler.model;

import io.merapi.scheduler.facts.Constraints;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/**
 * Shows of a node's labels only what some pod has asked about. Otherwise labels such as the host name would put each node in
 * a class of its own.
 */
final class LabelLens {
    /** Stands for every value that nothing names. It is no valid label value. */
    private static final String OTHER = "*";

    private final Map<String, Set<String>> namedValues = new HashMap<>();
    private final Set<String> numericKeys = new HashSet<>();
    private int size;

    /** Whether the lens now shows more. */
    boolean widen(Constraints constraints) {
        int before = size;
        constraints.requirements().forEach(requirement -> {
            Set<String> values = namedValues.computeIfAbsent(requirement.key(), _ -> {
                size++;
                return new HashSet<>();
            });
            requirement.values().forEach(value -> size += values.add(value) ? 1 : 0);
            size += requirement.isNumeric() && numericKeys.add(requirement.key()) ? 1 : 0;
        });
        return size > before;
    }

    int size() {
        return size;
    }

    Map<String, String> show(Map<String, String> labels) {
        var shown = new HashMap<String, String>();
        labels.forEach((key, value) -> {
            Set<String> named = namedValues.get(key);
            if (named != null) {
                shown.put(key, named.contains(value) || numericKeys.contains(key) ? value : OTHER);
            }
        });
        return Map.copyOf(shown);
    }
}
