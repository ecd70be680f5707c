package io.merapi.controller.core.job.policy;

import io.merapi.api.batch.PartitionPolicy;
import io.merapi.api.bus.Action;
import io.merapi.controller.core.job.spec.ResolvedJobSpec;

/** A policy's action that is due, with the event that triggered it. */
public record TriggeredAction(Action action, PolicyEvent policyEvent) {
    boolean isPartial() {
        return action == Action.RESTART_TASK || action == Action.RESTART_POD || action == Action.RESTART_PARTITION;
    }

    /** The indexes of a task from {@code from} up to, but not including, {@code to}. */
    public record PodIndexRange(int from, int to) {}

    /** The pods of this task that the action restarts. */
    public PodIndexRange targets(ResolvedJobSpec.ResolvedTask task) {
        if (!isPartial()) {
            return new PodIndexRange(0, task.replicas());
        }
        if (!policyEvent.task().equals(task.name())) {
            return new PodIndexRange(0, 0);
        }
        PartitionPolicy partitions = task.spec().partitionPolicy();
        int size = action == Action.RESTART_TASK
                ? task.replicas()
                : action == Action.RESTART_PARTITION && partitions != null ? partitions.partitionSize() : 1;
        int first = policyEvent.index() - policyEvent.index() % Math.max(1, size);
        return new PodIndexRange(first, (int) Math.min((long) first + size, task.replicas()));
    }
}
