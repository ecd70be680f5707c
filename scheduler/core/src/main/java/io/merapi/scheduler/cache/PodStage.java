package io.merapi.scheduler.cache;

import java.util.Set;

/** How far a pod has come in scheduling. It is finer than the pod's phase. */
public enum PodStage {
    /** Behind a scheduling gate. */
    GATED,
    /** Unbound, and for another scheduler to place. */
    OTHER_SCHEDULER,
    WAITING,
    /** Its bind failed, and it is backing off before it is tried again. */
    BACKOFF,
    /** Like {@link #BACKOFF}, but it keeps its assignment, because the rest of its gang is bound. */
    BACKOFF_ASSIGNED,
    /** It has an assignment, and is bound as soon as its gang's minimum has. */
    ASSIGNED,
    /** Its bind has been sent, and counts as done unless the watch or the reply says otherwise. */
    ASSUMED,
    BOUND,
    RUNNING,
    /** Being deleted or evicted. It still uses its node, but does not count toward its gang's minimum. */
    LEAVING,
    SUCCEEDED,
    FAILED;

    public static final Set<PodStage> CONFIRMED = Set.of(BOUND, RUNNING);
    public static final Set<PodStage> PLACED = Set.of(ASSUMED, BOUND, RUNNING);
    public static final Set<PodStage> PLACED_OR_ASSIGNED = Set.of(ASSIGNED, ASSUMED, BOUND, RUNNING);
    public static final Set<PodStage> WITH_ASSIGNMENT = Set.of(BACKOFF_ASSIGNED, ASSIGNED, ASSUMED, BOUND, RUNNING);
    /** Pods that have not ended and are not being deleted. */
    public static final Set<PodStage> UNFINISHED =
            Set.of(GATED, OTHER_SCHEDULER, WAITING, BACKOFF, BACKOFF_ASSIGNED, ASSIGNED, ASSUMED, BOUND, RUNNING);

    /** Unbound pods whose PodScheduled condition is ours to write. */
    public static final Set<PodStage> UNPLACED = Set.of(WAITING, BACKOFF, BACKOFF_ASSIGNED, ASSIGNED);

    boolean isHeld() {
        return this == ASSIGNED || this == BACKOFF_ASSIGNED;
    }
}
