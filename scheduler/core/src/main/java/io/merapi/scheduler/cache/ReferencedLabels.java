package io.merapi.scheduler.cache;

import io.merapi.api.labels.Requirement;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The node labels that some pod's selector or affinity refers to. Node classes ignore all others; otherwise a label
 * such as the host name would put each node in a class of its own.
 */
final class ReferencedLabels {
    /** Replaces every value that no pod names. It is not a valid label value, so it matches none. */
    private static final String OTHER = "*";

    private final Map<String, Set<String>> namedValues = new HashMap<>();
    private final Set<String> numericKeys = new HashSet<>();
    private int size;

    /**
     * Adds what the requirement refers to. Returns a test for the label sets that {@link #filter} now treats
     * differently, or null if there are none.
     */
    @Nullable
    Predicate<Map<String, String>> add(Requirement requirement) {
        String key = requirement.key();
        boolean newKey = !namedValues.containsKey(key);
        boolean newlyNumeric = requirement.isNumeric() && numericKeys.add(key);
        Set<String> named = namedValues.computeIfAbsent(key, _ -> new HashSet<>());
        Set<String> added = new HashSet<>(requirement.values());
        added.removeIf(named::contains);
        named.addAll(added);
        size += added.size() + (newKey ? 1 : 0);
        if (newKey || newlyNumeric) {
            return labels -> labels.containsKey(key);
        }
        return added.isEmpty() ? null : labels -> added.contains(labels.get(key));
    }

    int size() {
        return size;
    }

    Map<String, String> filter(Map<String, String> labels) {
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
