package io.merapi.api.pod;

import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Replaces the nulls of fabric8's model with empty values. */
final class NullToEmpty {
    private NullToEmpty() {}

    static String string(@Nullable String value) {
        return requireNonNullElse(value, "");
    }

    static <V> Map<String, V> map(@Nullable Map<String, V> entries) {
        return requireNonNullElse(entries, Map.of());
    }

    static <T> List<T> list(@Nullable List<T> items) {
        return list(items, item -> item);
    }

    /** Leaves out null items, which a user's pod template can have, and items that convert to null. */
    static <T, R> List<R> list(@Nullable List<T> items, Function<T, @Nullable R> convert) {
        if (items == null || items.isEmpty()) {
            return List.of();
        }
        var converted = new ArrayList<R>(items.size());
        for (T item : items) {
            R result = item == null ? null : convert.apply(item);
            if (result != null) {
                converted.add(result);
            }
        }
        return converted;
    }
}
