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

/** Collects the errors and warnings about one object, in the order found. Any error denies the request. */
public final class ValidationResult {
    /** A response lists this many errors, and only counts the rest. */
    static final int MAX_ERRORS_SHOWN = 100;

    /** Bounds memory. Beyond this many, errors are only counted and warnings are dropped. */
    private static final int MAX_KEPT = 10_000;

    static final int MAX_LINE_LENGTH = 1_000;

    private final Set<String> errors = new LinkedHashSet<>();
    /** The fields of each warning, so that a mistake repeated in every task takes one line and crowds out no other. */
    private final Map<String, Set<String>> warnings = new LinkedHashMap<>();

    private int errorsNotKept;
    private int warningsKept;
    private boolean needsFreshQueues;

    public void deny(FieldPath field, String reason) {
        deny(() -> field + ": " + reason);
    }

    public void deny(String reason) {
        deny(() -> reason);
    }

    private void deny(Supplier<String> line) {
        if (errors.size() < MAX_KEPT) {
            errors.add(WireValues.truncate(line.get(), MAX_LINE_LENGTH));
        } else {
            errorsNotKept++;
        }
    }

    /** Denies a value that is not one of those allowed, and suggests the closest. */
    public void denyUnsupportedValue(FieldPath field, String value, Collection<String> allowed) {
        // Finding the closest value is costly, so it is skipped for errors that will not be shown.
        String hint = errors.size() < MAX_ERRORS_SHOWN ? Names.didYouMean(value, allowed) : "";
        deny(() -> field + ": " + MessageText.quote(value) + " is not one of " + MessageText.list(allowed) + hint);
    }

    public void warn(FieldPath field, String reason) {
        warn(reason, Stream.of(field).map(FieldPath::path));
    }

    public void warn(String reason) {
        warn(reason, Stream.empty());
    }

    private void warn(String reason, Stream<String> paths) {
        if (warningsKept < MAX_KEPT) {
            Set<String> known =
                    warnings.computeIfAbsent(WireValues.truncate(reason, MAX_LINE_LENGTH), _ -> new LinkedHashSet<>());
            int before = known.size();
            paths.forEach(known::add);
            warningsKept += Math.max(1, known.size() - before);
        }
    }

    /** Asks the caller to validate again with queues listed from the API server, because its cache may be stale. */
    public void requireFreshQueues() {
        needsFreshQueues = true;
    }

    public boolean needsFreshQueues() {
        return needsFreshQueues;
    }

    /**
     * Adds the result of a part that was validated as an object of its own. {@code toOwnerPath} rewrites the field
     * paths.
     */
    public void merge(ValidationResult part, UnaryOperator<String> toOwnerPath) {
        part.errors.forEach(error -> deny(() -> toOwnerPath.apply(error)));
        errorsNotKept += part.errorsNotKept;
        part.warnings.forEach((reason, fields) -> warn(reason, fields.stream().map(toOwnerPath)));
        needsFreshQueues |= part.needsFreshQueues;
    }

    /**
     * Drops the errors and warnings that the object already had before the update, so that an old error never blocks an
     * unrelated edit. Errors that were only counted cannot be compared, and remain.
     */
    public void dropPreexisting(ValidationResult before) {
        errors.removeAll(before.errors);
        warnings.entrySet().removeAll(before.warnings.entrySet());
    }

    public boolean allowed() {
        return errorCount() == 0;
    }

    /** Includes the errors that were only counted. */
    public int errorCount() {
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
