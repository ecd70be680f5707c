package io.merapi.scheduler.framework;

import io.merapi.scheduler.cache.Assignment;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.PodSetKey;
import io.merapi.scheduler.facts.pod.PodConstraints;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A pod that is being judged node by node.
 *
 * @param gangAssignments the seats that its gang has so far
 * @param currentAssignment its seat, if the question is only whether that still will do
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

    /** A seated pod goes before any reservation, and before the seats that were chosen around it. */
    public boolean mustAvoid(Assignment other) {
        return currentAssignment == null
                || (!other.equals(currentAssignment) && other.state() == Assignment.State.BOUND);
    }
}
