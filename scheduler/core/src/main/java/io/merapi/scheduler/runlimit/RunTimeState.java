package io.merapi.scheduler.runlimit;

import io.merapi.api.runlimit.RunTimeRecord;
import io.merapi.scheduler.cache.FeatureStates;
import io.merapi.scheduler.cache.Gang;
import java.time.Instant;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What the limit on running time remembers of a gang, besides its record. It outlasts the PodGroup, as pods do. */
final class RunTimeState implements FeatureStates.State {
    /** The queue in which the pods that count are running, or null if none is. */
    @Nullable
    String runningIn;

    /** Whether the record on the present PodGroup has been read. After that, an edit of it is overwritten. */
    boolean groupRead;

    /** Whether the record belongs to a deleted PodGroup, so that it lasts only as long as that group's pods run. */
    boolean groupDeleted;

    /** When this process found that the gang has exceeded its limit. */
    @Nullable
    Instant exceededAt;

    /** The gang's latest record, kept for its terminating pods after the PodGroup has gone. */
    @Nullable
    RunTimeRecord lastRecord;

    /** By pod UID: when a terminating pod was first seen with a long grace period, or that was last shortened. */
    Map<String, Instant> terminatingSince = Map.of();

    static RunTimeState of(Gang gang) {
        return gang.featureStates().get(RunTimeState.class, RunTimeState::new);
    }

    @Override
    public RunTimeState afterGroupDeleted() {
        groupRead = false;
        groupDeleted = true;
        return this;
    }
}
