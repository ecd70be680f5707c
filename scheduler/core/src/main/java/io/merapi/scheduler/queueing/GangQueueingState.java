package io.merapi.scheduler.queueing;

import io.merapi.scheduler.cache.FeatureStates;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.WaitReason;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** What the scheduling queue knows about one gang: why it waits, and whether it goes before the others. */
public final class GangQueueingState implements FeatureStates.State {
    private @Nullable WaitReason waitReason;
    private boolean retryFirst;

    /** When another user first got capacity while this gang was the first of its own user's. */
    @Nullable
    Instant passedOverAt;

    /** Whether it has been passed over for so long that it goes before all users. */
    boolean overdue;

    private GangQueueingState() {}

    public static GangQueueingState of(Gang gang) {
        return gang.featureStates().get(GangQueueingState.class, GangQueueingState::new);
    }

    /**
     * Why its unbound pods wait, as of its last reconciliation. Null if none do, or if no reason has been found yet.
     */
    public @Nullable WaitReason waitReason() {
        return waitReason;
    }

    public void setWaitReason(@Nullable WaitReason reason) {
        waitReason = reason;
    }

    /** For a gang that has lost assignments through no fault of its own. It is tried once before all others. */
    public void retryFirst() {
        retryFirst = true;
    }

    public boolean isRetriedFirst() {
        return retryFirst;
    }

    public void clearRetryFirst() {
        retryFirst = false;
    }
}
