package io.merapi.scheduler.model;

import java.util.Set;

/** How far a pod has come. */
public enum Stage {
    /** Behind a scheduling gate. */
    GATED,
    /** Unbound, and for another scheduler to place. */
    ELSEWHERE,
    WAITING,
    /** Its bind was refused, and it rests before it waits again. */
    REFUSED,
    /** The same, but it keeps its seat, because the rest of its gang is bound. */
    REFUSED_SEATED,
    /** It has a seat, and is bound as soon as enough of its gang have. */
    SEATED,
    /** Its bind is on the way, and counts as done until the watch or the reply says otherwise. */
    ASSUMED,
    BOUND,
    RUNNING,
    /** Being deleted: it still takes room, but its gang cannot count on it. */
    LEAVING,
    SUCCEEDED,
    FAILED;

    public static final Set<Stage> CONFIRMED = Set.of(BOUND, RUNNING);
    public static final Set<Stage> PLACED = Set.of(ASSUMED, BOUND, RUNNING);
    public static final Set<Stage> PLACED_OR_SEATED = Set.of(SEATED, ASSUMED, BOUND, RUNNING);
    public static final Set<Stage> WITH_ROOM = Set.of(REFUSED_SEATED, SEATED, ASSUMED, BOUND, RUNNING);
    /** Pods that have not ended and are not being deleted. */
    public static final Set<Stage> UNFINISHED =
            Set.of(GATED, ELSEWHERE, WAITING, REFUSED, REFUSED_SEATED, SEATED, ASSUMED, BOUND, RUNNING);

    /** Unbound pods whose PodScheduled condition is ours to write. */
    public static final Set<Stage> UNPLACED = Set.of(WAITING, REFUSED, REFUSED_SEATED, SEATED);

    boolean holdsSeat() {
        return this == SEATED || this == REFUSED_SEATED;
    }
}
