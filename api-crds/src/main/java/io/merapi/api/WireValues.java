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

/**
 * Normalizes the values of API objects, and formats them for messages. Go omits empty values from JSON, so absent and
 * empty mean the same.
 */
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

    /** Shortens the text to at most this length, ending in an ellipsis. It never splits a surrogate pair. */
    public static String truncate(String text, int length) {
        if (text.length() <= length) {
            return text;
        }
        int end = length - ELLIPSIS.length();
        return text.substring(0, Character.isHighSurrogate(text.charAt(end - 1)) ? end - 1 : end) + ELLIPSIS;
    }

    /** Formats a user's text for a message: quoted, escaped, and at most 100 characters long. */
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

    /** Splits the text into at most 10,000 items, stripped of white space. Empty items are dropped. */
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
