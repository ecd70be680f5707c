package io.merapi.admission.core.review;

import io.merapi.api.Names;
import io.merapi.api.WireValues;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** All that is wrong with an object, and all that is doubtful, in the order found. */
public final class ValidationResult {
    /** A reply spells out this many faults, and counts the rest. */
    static final int MAX_ERRORS_SHOWN = 100;

    /** Beyond this many faults, or places that are warned of, faults are only counted, and warnings are dropped. */
    private static final int MAX_KEPT = 10_000;

    static final int MAX_LINE_LENGTH = 1_000;

    private final Set<String> errors = new LinkedHashSet<>();
    /** Each warning with the fields it is about, so that a slip in every task takes one line and hides no other. */
    private final Map<String, Set<String>> warnings = new LinkedHashMap<>();

    private int errorsNotKept;
    private int warningsKept;
    private boolean needsFreshQueues;

    public void deny(FieldPath fieldPath, String why) {
        deny(() -> fieldPath + ": " + why);
    }

    public void deny(String why) {
        deny(() -> why);
    }

    private void deny(Supplier<String> line) {
        if (errors.size() < MAX_KEPT) {
            errors.add(WireValues.truncate(line.get(), MAX_LINE_LENGTH));
        } else {
            errorsNotKept++;
        }
    }

    /** Refuses a value that is not among those allowed, and names the nearest that is. */
    public void denyUnsupportedValue(FieldPath fieldPath, String value, Collection<String> allowed) {
        // The search is costly, and its result would not be shown.
        String hint = errors.size() < MAX_ERRORS_SHOWN ? Names.didYouMean(value, allowed) : "";
        deny(() -> fieldPath + ": " + MessageText.quote(value) + " is not one of " + MessageText.list(allowed) + hint);
    }

    public void warn(FieldPath fieldPath, String why) {
        warn(why, Stream.of(fieldPath).map(FieldPath::path));
    }

    public void warn(String why) {
        warn(why, Stream.empty());
    }

    private void warn(String why, Stream<String> places) {
        if (warningsKept < MAX_KEPT) {
            Set<String> known =
                    warnings.computeIfAbsent(WireValues.truncate(why, MAX_LINE_LENGTH), _ -> new LinkedHashSet<>());
            int before = known.size();
            places.forEach(known::add);
            warningsKept += Math.max(1, known.size() - before);
        }
    }

    /** Marks a verdict that must not rest on queues as they were a moment ago. */
    public void requireFreshQueues() {
        needsFreshQueues = true;
    }

    public boolean needsFreshQueues() {
        return needsFreshQueues;
    }

    /** Takes in what was found in a part that was judged as an object of its own. {@code place} respells the start of a line. */
    public void merge(ValidationResult part, UnaryOperator<String> place) {
        part.errors.forEach(error -> deny(() -> place.apply(error)));
        errorsNotKept += part.errorsNotKept;
        part.warnings.forEach((why, fields) -> warn(why, fields.stream().map(place)));
        needsFreshQueues |= part.needsFreshQueues;
    }

    /**
     * Forgets what was equally true before an update, so that an old fault never blocks an unrelated edit. Faults that were
     * only counted cannot be compared, and stand.
     */
    public void dropPreexisting(ValidationResult before) {
        errors.removeAll(before.errors);
        warnings.entrySet().removeAll(before.warnings.entrySet());
    }

    public boolean allowed() {
        return errorCount() == 0;
    }

    int errorCount() {
        return errors.size() + errorsNotKept;
    }

    public List<String> errors() {
        return List.copyOf(errors);
    }

    public List<String> warnings() {
        return warnings.entrySet().stream()
                .map(warning -> fieldPrefix(warning.getValue()) + warning.getKey())
                .toList();
    }

    private static String fieldPrefix(Set<String> fields) {
        if (fields.isEmpty()) {
            return "";
        }
        return fields.iterator().next() + (fields.size() > 1 ? " and " + (fields.size() - 1) + " more: " : ": ");
    }
}
