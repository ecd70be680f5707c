package io.merapi.scheduler.feature;

import java.time.Duration;
import java.time.Instant;

/**
 * Keeps work that looks at the whole cluster to a fraction of the time, so that it cannot hold up placement. Work is
 * counted and not timed, so the same inputs still give the same plans. A small cluster never has to wait.
 */
public final class ClusterScanRateLimiter {
    /**
     * One unit of work is about one look at a pod. It is charged several times its real cost, so the work takes only a
     * fraction of the time.
     */
    private static final long NANOS_PER_UNIT = 10_000;

    private static final Duration BURST = Duration.ofSeconds(1);

    private Instant busyUntil = Instant.MIN;

    /** Whether work may be done now. If not, a cycle is asked for at the time when it may. */
    public boolean isAvailable(CurrentCycle cycle) {
        cycle.wakeBy(busyUntil);
        return !busyUntil.isAfter(cycle.now());
    }

    public void spend(long units, CurrentCycle cycle) {
        Instant earliest = cycle.now().minus(BURST);
        busyUntil = (busyUntil.isAfter(earliest) ? busyUntil : earliest).plusNanos(units * NANOS_PER_UNIT);
    }
}
