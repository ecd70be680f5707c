package io.merapi.scheduler.preemption;

import io.merapi.scheduler.cache.FeatureStates;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.PodStage;
import io.merapi.scheduler.feature.CurrentCycle;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A gang's wait before a reclaim that would idle more than it gives. Its end is fixed when it begins, so that no
 * victim can put it off, and is written on the PodGroup as merapi.io/reclaim-after.
 */
public final class ReclaimWait implements FeatureStates.State {
    /** Stands for every end that has passed, so that the gangs whose waits are over share buckets again. */
    static final Instant OVER = Instant.MIN;

    private @Nullable Instant end;

    /** A wait is for the gang's next pods. Once it has more pods on nodes than this, a later reclaim waits anew. */
    private int placedPods;

    private ReclaimWait() {}

    public static ReclaimWait of(Gang gang) {
        return gang.featureStates().get(ReclaimWait.class, ReclaimWait::new);
    }

    /** Null if the gang has not begun such a wait. The time may have passed. */
    public @Nullable Instant end() {
        return end;
    }

    /** The end as a part of the gang's {@link PreemptorKey}. The gang is reconciled again when the end comes. */
    @Nullable
    Instant key(Gang gang, CurrentCycle cycle) {
        if (gang.pods().count(PodStage.PLACED) > placedPods) {
            end = null;
        }
        return end != null && cycle.isDue(end, gang) ? OVER : end;
    }

    boolean isOver(Instant now) {
        return end != null && !end.isAfter(now);
    }

    void begin(Gang gang, Instant until) {
        end = until;
        placedPods = gang.pods().count(PodStage.PLACED);
    }

    void forget() {
        end = null;
    }
}
