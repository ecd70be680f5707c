package io.merapi.scheduler.framework;

import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.facts.podgroup.TimingAndEvictionAnnotations;
import java.time.Instant;

/**
 * The values by which a gang is ordered within its queue. They are copied from the gang, so that they do not change
 * while the key is in a sorted set. The exception is {@code user}: a sorted set may hold only keys that share it, or
 * keys that are {@link #frozen}.
 *
 * @param ready whether the gang's minimum already has nodes
 * @param dominantShare the largest fraction of any resource of the cluster that the gang uses
 */
public record JobOrderKey(
        Gang gang,
        UserStanding user,
        int priority,
        boolean ready,
        double dominantShare,
        Instant created,
        TimingAndEvictionAnnotations hints) {
    /** A copy that keeps its place when its user's standing changes. */
    public JobOrderKey frozen() {
        return withStanding(user.value());
    }

    public JobOrderKey withStanding(double value) {
        return new JobOrderKey(gang, () -> value, priority, ready, dominantShare, created, hints);
    }
}
