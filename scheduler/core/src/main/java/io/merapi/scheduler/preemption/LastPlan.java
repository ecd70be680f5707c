package io.merapi.scheduler.preemption;

import io.merapi.scheduler.cache.FeatureStates;
import io.merapi.scheduler.queueing.PendingBucket;

/** The outcome of the last planning for a bucket. */
final class LastPlan implements FeatureStates.State {
    /** The pass in which evicting was found not to help. */
    long pass = -1;

    /** For the wait reason: the setting that was in the way, or empty. */
    String obstacle = "";

    /** Whether a plan was found, and put off because it would idle more than it gives. */
    boolean wasteful;

    ProtectedVictims protectedVictims = ProtectedVictims.NONE;

    static LastPlan of(PendingBucket bucket) {
        return bucket.featureStates().get(LastPlan.class, LastPlan::new);
    }
}
