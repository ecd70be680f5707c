package io.merapi.scheduler.preemption;

import io.merapi.scheduler.queueing.PendingBucket;
import io.merapi.scheduler.queueing.SchedulingSignature;
import io.merapi.scheduler.resources.ResourceVector;
import java.time.Instant;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What decides whom a gang may evict. It is a part of the gang's scheduling signature, so one plan answers for its
 * whole bucket.
 *
 * @param extra whether the gang has its minimum, and wants capacity for more pods
 * @param revocable whether the gang has agreed to be evicted for others
 * @param evictedBy see {@link PreemptionState#evictedBy}
 * @param driverMinResources for an enqueued group whose driver has yet to start, its minResources; otherwise none
 * @param reclaimWaitEnd see {@link ReclaimWait#key}
 */
public record PreemptorKey(
        Readiness readiness,
        int priority,
        boolean extra,
        boolean revocable,
        Set<String> evictedBy,
        ResourceVector driverMinResources,
        @Nullable Instant reclaimWaitEnd)
        implements SchedulingSignature.Part {
    /** Whether victims may be evicted for the gang now. */
    public enum Readiness {
        /** Nobody is evicted for pods that may never be created. */
        PODS_NOT_CREATED,
        /** Its pods have preemptionPolicy: Never. */
        PREEMPT_NEVER,
        /** See {@link PreemptionBackoff}. */
        BACKING_OFF,
        READY;

        /**
         * For the wait reason: why the gang takes only capacity that needs no victim. Null if there is nothing to say.
         */
        @Nullable
        String objection() {
            return switch (this) {
                case PREEMPT_NEVER -> "it could evict other pods, but has preemptionPolicy: Never";
                case BACKING_OFF ->
                    "it evicts nobody for a while, because kubelets keep rejecting its pods once its victims have left";
                case PODS_NOT_CREATED, READY -> null;
            };
        }
    }

    /** Null if the bucket's gangs may evict nobody. */
    static @Nullable PreemptorKey of(PendingBucket bucket) {
        return bucket.signature().part(PreemptorKey.class);
    }
}
