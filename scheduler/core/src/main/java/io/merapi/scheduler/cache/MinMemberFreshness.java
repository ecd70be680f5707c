package io.merapi.scheduler.cache;

import java.time.Duration;
import java.time.Instant;

/**
 * Tracks whether the cached PodGroup of a running gang is as new as its pods. Pods and PodGroups arrive by separate
 * watches. Pods that were added together with a raised minMember may be seen first, and would be bound one by one as
 * extras. So the PodGroup is read from the API server before they are bound.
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

    /** Returns the number of new pods so far. The read will confirm the PodGroup for those. */
    public long startRead() {
        reading = true;
        return arrivals;
    }

    void podArrived() {
        arrivals++;
    }

    /**
     * If the spec that was read differs from the cached one, the watch is about to bring it, and the read is repeated
     * after a second.
     */
    void readFinished(long asked, boolean sameTerms, Instant now) {
        reading = false;
        confirmedArrivals = sameTerms ? Math.max(confirmedArrivals, asked) : confirmedArrivals;
        retryAt = sameTerms ? Instant.MIN : now.plus(RETRY);
    }
}
