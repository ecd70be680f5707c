package io.merapi.api.history;

import io.merapi.api.Times;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import org.jspecify.annotations.Nullable;

/**
 * One stretch of time in which a job ran. Times are in whole seconds, and the end is never before the start.
 *
 * @param end null while it runs
 * @param cause why it ended; null exactly if {@code end} is
 */
public record Run(
        Instant start, @Nullable Instant end, @Nullable Cause cause) {
    public Run {
        start = wholeSeconds(start);
        end = end == null ? null : end.isBefore(start) ? start : wholeSeconds(end);
        cause = end == null ? null : cause == null ? Cause.of(CauseKind.UNKNOWN, "") : cause;
    }

    public boolean isOpen() {
        return end == null;
    }

    /** How long it ran, or has run by {@code now}. */
    public Duration length(Instant now) {
        Instant until = end == null ? wholeSeconds(now) : end;
        return until.isAfter(start) ? Duration.between(start, until) : Duration.ZERO;
    }

    static Instant wholeSeconds(Instant time) {
        return Times.clamp(time).truncatedTo(ChronoUnit.SECONDS);
    }
}
