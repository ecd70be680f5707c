package io.merapi.api;

import java.time.Duration;
import java.time.Instant;
import java.time.format.DateTimeParseException;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Keeps users' times and durations from overflowing. Every time that is read or written is clamped to the years 1 to
 * 9999, which is what the API server accepts. {@link GoDurations} refuses more than 292 years, and an {@link Instant}
 * reaches a billion, so adding these durations to these times is always safe, and so is converting to milliseconds.
 * Converting to nanoseconds is not, and must go through {@link #nanos}.
 */
public final class Times {
    public static final Instant EARLIEST = Instant.parse("0001-01-01T00:00:00Z");
    public static final Instant LATEST = Instant.parse("9999-12-31T23:59:59Z");

    private Times() {}

    /** Reads RFC 3339. Null if the text is absent or malformed. */
    public static @Nullable Instant parse(@Nullable String text) {
        try {
            return text == null ? null : clamp(Instant.parse(text));
        } catch (DateTimeParseException e) {
            return null;
        }
    }

    public static Instant ofEpochSecond(long second) {
        return Instant.ofEpochSecond(Math.clamp(second, EARLIEST.getEpochSecond(), LATEST.getEpochSecond()));
    }

    public static Instant clamp(Instant time) {
        return time.isBefore(EARLIEST) ? EARLIEST : time.isAfter(LATEST) ? LATEST : time;
    }

    /** For a timer or a timed wait. Beyond 292 years it saturates, where {@link Duration#toNanos} would throw. */
    public static long nanos(Duration duration) {
        return TimeUnit.NANOSECONDS.convert(duration);
    }
}
