package io.merapi.cli.watch;

import java.time.Duration;

/**
 * How soon a silent connection and a change of the user's rights are noticed.
 *
 * @param lifetime the time after which the API server is asked to end each watch, in whole seconds. It checks the user's
 *     rights only when a watch starts, and only a watch that ends shows that a quiet connection still works
 * @param grace how late the end of a watch may be, and how long a small request may take
 * @param retryDelay the pause after a failure, and between the lists of a user who may not watch
 */
public record WatchTiming(Duration lifetime, Duration grace, Duration retryDelay) {
    /** With it, a silent connection is noticed after at most 13 seconds, and a change of rights after 8. */
    public static final Duration DEFAULT_LIFETIME = Duration.ofSeconds(8);

    /** A lifetime that is shorter than the default shortens the other times too. */
    public static WatchTiming of(Duration lifetime) {
        long seconds = Math.clamp(lifetime.toSeconds(), 1, DEFAULT_LIFETIME.toSeconds());
        return new WatchTiming(
                Duration.ofSeconds(seconds),
                Duration.ofSeconds(Math.min(seconds + 2, 5)),
                Duration.ofMillis(250 * seconds));
    }

    /** Objects that the API server has not confirmed for this long are out of date. */
    public Duration maxAge() {
        return lifetime.plus(grace).plus(retryDelay);
    }
}
