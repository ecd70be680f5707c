package io.merapi.controller.core.job;

import io.merapi.api.batch.PartitionPolicy;
import io.merapi.api.bus.Action;

/** An action that a policy calls for now. */
record Reaction(Action action, Incident incident) {
    boolean isPartial() {
        return action == Action.RESTART_TASK || action == Action.RESTART_POD || action == Action.RESTART_PARTITION;
    }

    /** The indexes of a task from {@code from} up to, but not including, {@code to}. */
    record Range(int from, int to) {}

    /** The pods of this task that a restart takes. */
    Range targets(Blueprint.TaskPlan task) {
        if (!isPartial()) {
            return new Range(0, task.replicas());
        }
        if (!incident.task().equals(task.name())) {
            return new Range(0, 0);
        }
        PartitionPolicy partitions = task.spec().partitionPolicy();
        int size = action == Action.RESTART_TASK
                ? task.replicas()
                : action == Action.RESTART_PARTITION && partitions != null ? partitions.partitionSize() : 1;
        int first = incident.index() - incident.index() % Math.max(1, size);
        return new Range(first, (int) Math.min((long) first + size, task.replicas()));
    }
}
