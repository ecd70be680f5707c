package io.merapi.scheduler.status;

import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.facts.PodGroupFacts;
import io.merapi.scheduler.facts.podgroup.HoldAnnotation;
import io.merapi.scheduler.preemption.PendingPreemption;
import io.merapi.scheduler.preemption.PreemptionState;
import io.merapi.scheduler.reservation.ReservationState;
import org.jspecify.annotations.Nullable;

/**
 * Writes and reads the annotation merapi.io/hold, by which a new scheduler goes on with a preemption, a reservation or
 * a backfill.
 */
public final class HoldCheckpointer {
    private HoldCheckpointer() {}

    /** The annotation that the gang's PodGroup should have. Null for none. */
    static @Nullable HoldAnnotation of(Gang gang) {
        PendingPreemption preemption = PreemptionState.of(gang).pending();
        if (preemption != null) {
            return preemption.annotation();
        }
        ReservationState state = ReservationState.of(gang);
        return state.reservation() != null ? state.reservation() : state.backfill();
    }

    /**
     * Only for the scheduler's start. Whoever may write a PodGroup can write the annotation, so it is not believed
     * later.
     */
    public static void resume(ClusterCache cache) {
        for (Gang gang : cache.gangs().all()) {
            PodGroupFacts group = gang.facts();
            HoldAnnotation annotation = group == null ? null : group.status().hold();
            if (group != null && annotation != null && !annotation.since().isAfter(cache.now())) {
                switch (annotation.cause()) {
                    case EVICTION -> PreemptionState.of(gang).resume(annotation, cache.events());
                    case RESERVATION, BACKFILL -> ReservationState.resume(gang, annotation, group.created());
                }
            }
        }
    }
}
