package io.merapi.scheduler.framework;

import io.merapi.scheduler.cache.Assignment;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.PodSetKey;
import io.merapi.scheduler.facts.pod.PodConstraints;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The pod that a {@link PerNodePlugin} is called for. The pod itself may not exist yet.
 *
 * @param gangAssignments the assignments that its gang has so far
 * @param currentAssignment null while a node is being chosen; set if the question is whether this assignment is still
 * valid
 */
public record PodContext(
        Gang gang,
        PodSetKey podSetKey,
        Supplier<List<Assignment>> gangAssignments,
        @Nullable Assignment currentAssignment) {
    public PodConstraints constraints() {
        return podSetKey.constraints().own();
    }

    public boolean isAssigned() {
        return currentAssignment != null;
    }

    /**
     * Whether this pod must give way to the other assignment, if the two conflict. A pod that is already assigned gives
     * way only to bound pods, because reservations and later assignments must give way to it.
     */
    public boolean mustAvoid(Assignment other) {
        return currentAssignment == null
                || (!other.equals(currentAssignment) && other.state() == Assignment.State.BOUND);
    }
}
