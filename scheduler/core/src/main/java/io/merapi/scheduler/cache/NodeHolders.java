package io.merapi.scheduler.cache;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.function.Predicate;

/** Finds the gangs that hold or reserve capacity on a node. */
final class NodeHolders {
    private NodeHolders() {}

    /**
     * The gangs whose holds or reservations no longer fit on the node. Other schedulers do not know of holds, and may
     * bind pods over them.
     */
    static List<Gang> thatNoLongerFit(NodeInfo node) {
        if (node.bucket == null || !node.isOverbooked()) {
            return List.of();
        }
        boolean held = node.fitTogether(
                assignment -> assignment.state == Assignment.State.HELD,
                assignment -> assignment.state == Assignment.State.BOUND && !assignment.isLeaving());
        boolean reserved = node.fitTogether(
                assignment -> assignment.state == Assignment.State.RESERVED,
                assignment -> assignment.queue == null && !assignment.isLeaving());
        return of(
                node,
                assignment -> (assignment.state == Assignment.State.HELD && !held)
                        || (assignment.state == Assignment.State.RESERVED && !reserved));
    }

    static List<Gang> of(NodeInfo node, Predicate<Assignment> which) {
        return node.assignments.stream()
                .filter(which)
                .map(assignment -> requireNonNull(assignment.gang))
                .distinct()
                .toList();
    }
}
