package io.merapi.cli.apiserver;

import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;

/** The API server's clock, as the Date headers of its responses show it. Before the first one, it is this machine's. */
final class ServerClock {
    /** A Date header has no fraction of a second. */
    private static final Duration PRECISION = Duration.ofSeconds(1);

    private final InstantSource local;
    private volatile Duration skew = Duration.ZERO;

    ServerClock(InstantSource local) {
        this.local = local;
    }

    Instant now() {
        return local.instant().plus(skew);
    }

    /**
     * The server wrote the date at some time between the request and now, which may be long if this process was paused
     * or the response was large. So the clock is changed only if it contradicts that.
     *
     * @param sent the time of the request by this machine's clock
     */
    synchronized void adjust(Instant sent, Instant date) {
        Duration least = Duration.between(local.instant(), date);
        Duration most = Duration.between(sent, date).plus(PRECISION);
        if (skew.compareTo(least) < 0 || skew.compareTo(most) > 0) {
            skew = least;
        }
    }
}
