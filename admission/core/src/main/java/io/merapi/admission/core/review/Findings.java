package io.merapi.admission.core.review;

import io.merapi.api.Names;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;

/** All that is wrong with an object, and all that is doubtful, in the order found. */
public final class Findings {
    /** A reply spells out this many faults, and counts the rest. */
    static final int FAULTS_SHOWN = 100;

    private final Set<String> faults = new LinkedHashSet<>();
    /** Each warning with the fields it is about, so that a slip in every task takes one line and hides no other. */
    private final Map<String, Set<String>> warnings = new LinkedHashMap<>();

    private boolean needsFreshQueues;

    public void refuse(Field field, String why) {
        refuse(field + ": " + why);
    }

    public void refuse(String why) {
        faults.add(why);
    }

    /** Refuses a value that is not among those allowed, and names the nearest that is. */
    public void refuseUnlisted(Field field, String value, Collection<String> allowed) {
        // The search is costly, and its result would not be shown.
        String hint = faults.size() < FAULTS_SHOWN ? Names.didYouMean(value, allowed) : "";
        refuse(field, Words.quote(value) + " is not one of " + Words.list(allowed) + hint);
    }

    public void warn(Field field, String why) {
        warnings.computeIfAbsent(why, _ -> new LinkedHashSet<>()).add(field.path());
    }

    public void warn(String why) {
        warnings.computeIfAbsent(why, _ -> new LinkedHashSet<>());
    }

    /** Marks a verdict that must not rest on queues as they were a moment ago. */
    public void requireFreshQueues() {
        needsFreshQueues = true;
    }

    public boolean needsFreshQueues() {
        return needsFreshQueues;
    }

    /** Takes in what was found in a part that was judged as an object of its own. {@code place} respells the start of a line. */
    public void include(Findings part, UnaryOperator<String> place) {
        part.faults.forEach(fault -> faults.add(place.apply(fault)));
        part.warnings.forEach((why, fields) -> warnings.computeIfAbsent(why, _ -> new LinkedHashSet<>())
                .addAll(fields.stream().map(place).toList()));
        needsFreshQueues |= part.needsFreshQueues;
    }

    /** Forgets what was equally true before an update, so that an old fault never blocks an unrelated edit. */
    public void excuse(Findings before) {
        faults.removeAll(before.faults);
        warnings.entrySet().removeAll(before.warnings.entrySet());
    }

    public boolean allowed() {
        return faults.isEmpty();
    }

    public List<String> faults() {
        return List.copyOf(faults);
    }

    public List<String> warnings() {
        return warnings.entrySet().stream()
                .map(warning -> subject(warning.getValue()) + warning.getKey())
                .toList();
    }

    private static String subject(Set<String> fields) {
        if (fields.isEmpty()) {
            return "";
        }
        return fields.iterator().next() + (fields.size() > 1 ? " and " + (fields.size() - 1) + " more: " : ": ");
    }
}
