package io.merapi.scheduler.history;

import io.merapi.api.history.VictimStatus;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.PodInfo;
import io.merapi.scheduler.cache.PodStage;
import io.merapi.scheduler.facts.pod.PodStopFacts;
import io.merapi.scheduler.feature.CurrentCycle;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** Finds what a PodGroup that is not a vcjob's reports while its evicted pods are in their grace period. */
public final class VictimCondition {
    private VictimCondition() {}

    /**
     * Null if it has no such pod. A pod that is stuck or lost does not count, because the group's wait reason matters
     * more by then. Nor does one that is evicted at its time limit, which has a reason of its own.
     */
    public static @Nullable VictimStatus of(Gang gang, CurrentCycle cycle) {
        if (gang.pods().count(PodStage.LEAVING) == 0 || gang.expectedPods().isVcjob()) {
            return null;
        }
        for (PodInfo pod : gang.pods().in(PodStage.LEAVING)) {
            PodStopFacts stop = pod.facts().stop();
            Instant stuckAt = pod.stuckAt();
            if (stop != null
                    && stop.cause().kind().isDisruption()
                    && !pod.isLost()
                    && stuckAt != null
                    && !cycle.isDue(stuckAt, gang)) {
                return VictimStatus.of(stop.cause());
            }
        }
        return null;
    }
}
