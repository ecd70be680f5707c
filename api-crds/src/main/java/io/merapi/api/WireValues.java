package io.merapi.api;

import static java.util.Objects.requireNonNullElse;

import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Go leaves empty values out, so on the wire absent and empty mean the same. */
public final class WireValues {
    private static final String ELLIPSIS = "...";
    private static final int MAX_QUOTE_LENGTH = 100;

    private static final int MAX_ITEMS = 10_000;

    private WireValues() {}

    public static <T> List<T> listOrEmpty(@Nullable List<T> items) {
        return items == null ? List.of() : List.copyOf(items);
    }

    /** Keeps the order of the entries, so that writing them is repeatable. */
    public static <V> Map<String, V> mapOrEmpty(@Nullable Map<String, V> entries) {
        return entries == null || entries.isEmpty()
                ? Map.of()
                : Collections.unmodifiableMap(new LinkedHashMap<>(entries));
    }

    public static String textOr(@Nullable String value, String fallback) {
        return value == null || value.isEmpty() ? fallback : value;
    }

    /** At most this long, with an ellipsis if it was cut, and never ending in half a character. */
    public static String truncate(String text, int length) {
        if (text.length() <= length) {
            return text;
        }
        int end = length - ELLIPSIS.length();
        return text.substring(0, Character.isHighSurrogate(text.charAt(end - 1)) ? end - 1 : end) + ELLIPSIS;
    }

    /** Users' text for a message: in quotes, escaped, and of bounded length. */
    public static String quote(String text) {
        return Json.text(truncate(text, MAX_QUOTE_LENGTH));
    }

    /** RFC 3339 in whole seconds, within the range of {@link Times}. */
    public static String formatTime(Instant instant) {
        return Times.clamp(instant).truncatedTo(ChronoUnit.SECONDS).toString();
    }

    /** An unset or unreadable time is the epoch. */
    public static Instant timeOrEpoch(@Nullable String time) {
        return requireNonNullElse(Times.parse(time), Instant.EPOCH);
    }

    /** The first 10,000 items of a list that is written as text, without blanks around them or empty ones. */
    public static List<String> splitList(@Nullable String text, String separator) {
        return text == null
                ? List.of()
                : Arrays.stream(text.split(separator, MAX_ITEMS + 1))
                        .limit(MAX_ITEMS)
                        .map(String::strip)
                        .filter(item -> !item.isEmpty())
                        .toList();
    }
}
