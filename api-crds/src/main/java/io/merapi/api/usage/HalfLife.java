package io.merapi.api.usage;

import java.time.Duration;
import java.time.Instant;

/** How past use fades: it counts half as much after each {@code duration}. */
public record HalfLife(Duration duration) {
    public static final HalfLife DEFAULT = new HalfLife(Duration.ofDays(7));

    /** For plain totals, which never fade. */
    public static final HalfLife NONE = new HalfLife(Duration.ZERO);

    /** The fraction of a figure that is left at {@code to}. It is 1 unless that is after {@code from}. */
    public double remaining(Instant from, Instant to) {
        return duration.isZero() ? 1 : Math.exp(-seconds(from, to) / meanLife());
    }

    /** The seconds between the two times, each weighted by what is left of it at {@code to}. */
    public double weightedSeconds(Instant from, Instant to) {
        return duration.isZero() ? seconds(from, to) : -meanLife() * Math.expm1(-seconds(from, to) / meanLife());
    }

    private double meanLife() {
        return (duration.getSeconds() + duration.getNano() / 1e9) / Math.log(2);
    }

    private static double seconds(Instant from, Instant to) {
        return Math.max(0, (to.getEpochSecond() - from.getEpochSecond()) + (to.getNano() - from.getNano()) / 1e9);
    }
}
