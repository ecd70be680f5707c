package io.merapi.scheduler.cache;

import java.util.Set;

/** How far a pod has come. */
public enum PodStage {
    /** Behind a scheduling gate. */
    GATED,
    /** Unbound, and for another scheduler to place. */
    OTHER_SCHEDULER,
    WAITING,
    /** Its bind was refused, and it rests before it waits again. */
    BACKOFF,
    /** The same, but it keeps its seat, because the rest of its gang is bound. */
    BACKOFF_ASSIGNED,
    /** It has a seat, and is bound as soon as enough of its gang have. */
    ASSIGNED,
    /** Its bind is on the way, and counts as done until the watch or the reply says otherwise. */
    ASSUMED,
    BOUND,
    RUNNING,
    /** Being deleted: it still takes room, but its gang cannot count on it. */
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
