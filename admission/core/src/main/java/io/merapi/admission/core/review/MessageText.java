package io.merapi.admission.core.review;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.api.WireValues;
import java.util.Collection;
import java.util.stream.Collectors;

/** Formats users' values for error and warning messages, at a bounded length. */
public final class MessageText {
    private static final int MAX_VALUE_LENGTH = 100;
    private static final int MAX_LIST_ITEMS = 10;

    private MessageText() {}

    public static String quote(String text) {
        return WireValues.quote(text);
    }

    public static String describe(JsonNode value) {
        return value.isMissingNode() || value.isNull() ? "unset" : shorten(value.toString());
    }

    public static String list(Collection<String> names) {
        String first =
                names.stream().limit(MAX_LIST_ITEMS).map(MessageText::shorten).collect(Collectors.joining(", "));
        return names.size() > MAX_LIST_ITEMS ? first + " and " + (names.size() - MAX_LIST_ITEMS) + " more" : first;
    }

    public static String reason(Exception failure) {
        return requireNonNullElse(failure.getMessage(), failure.getClass().getSimpleName());
    }

    public static String shorten(String text) {
        return WireValues.truncate(text, MAX_VALUE_LENGTH);
    }
}
