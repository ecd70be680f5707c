package io.merapi.scheduler.cache;

import java.time.Duration;
import java.time.Instant;

/**
 * Whether a running gang's terms are as new as its pods. Pods and groups come by separate watches, so pods that were added with a
 * raised minimum may be seen first, and would pass for extras.
 */
public final class MinMemberFreshness {
    private static final Duration RETRY = Duration.ofSeconds(1);

    private long arrivals;
    private long confirmedArrivals;
    private boolean reading;
    private Instant retryAt = Instant.MIN;

    public boolean isFresh() {
        return confirmedArrivals >= arrivals;
    }

    public boolean isBeingRead() {
        return reading;
    }

    public Instant retryAt() {
        return retryAt;
    }

    /** Returns what the read will vouch for. */
    public long startRead() {
        reading = true;
        return arrivals;
    }

    void podArrived() {
        arrivals++;
    }

    /** If the terms differ from ours, the watch is about to bring them. */
    void readFinished(long asked, boolean sameTerms, Instant now) {
        reading = false;
        confirmedArrivals = sameTerms ? Math.max(confirmedArrivals, asked) : confirmedArrivals;
        retryAt = sameTerms ? Instant.MIN : now.plus(RETRY);
    }
}
