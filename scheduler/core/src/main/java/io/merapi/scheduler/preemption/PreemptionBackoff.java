package io.merapi.scheduler.preemption;

import io.merapi.api.Backoff;
import java.time.Duration;
import java.time.Instant;

/**
 * Slows down a preemptor whose pods the kubelets reject once its victims have gone. If every node rejects it, it would
 * otherwise evict the pods of one node after another, and never run.
 */
final class PreemptionBackoff {
    /** This many rejections may be bad luck with the nodes, and cause no delay. */
    private static final int WITHOUT_DELAY = 2;

    private static final Duration LONGEST = Duration.ofHours(1);
    private static final Backoff BACKOFF = new Backoff(Duration.ofMinutes(1), LONGEST);

    private boolean hasEvicted;
    private int rejections;
    private Instant until = Instant.MIN;

    /** The gang evicts nobody before this time. */
    Instant until() {
        return until;
    }

    void victimsEvicted() {
        hasEvicted = true;
    }

    /** Only the first rejection after an eviction counts. The count starts again after an hour without one. */
    void rejected(Instant now) {
        if (hasEvicted) {
            hasEvicted = false;
            rejections = until.plus(LONGEST).isAfter(now) ? rejections + 1 : 1;
            until = rejections > WITHOUT_DELAY ? now.plus(BACKOFF.after(rejections - WITHOUT_DELAY)) : now;
        }
    }
}
