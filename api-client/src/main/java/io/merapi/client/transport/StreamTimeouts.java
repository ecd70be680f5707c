package io.merapi.client.transport;

import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;

/**
 * How a silent watch is told from a quiet one. The API server is asked to end each stream after a few seconds, which it does
 * whether or not anything has changed. A stream that neither ends on time nor delivers anything is dead.
 *
 * @param grace how late the end may be, and how long a stream that is past its end may deliver nothing
 */
public record StreamTimeouts(int shortestSeconds, int longestSeconds, Duration grace) {
    static final StreamTimeouts DEFAULT = new StreamTimeouts(8, 12, Duration.ofSeconds(5));

    /** Random, so that the watches of a process end at different times, and one of them soon notices the loss of all. */
    public Duration nextLifetime() {
        return Duration.ofSeconds(ThreadLocalRandom.current().nextInt(shortestSeconds, longestSeconds + 1));
    }
}
