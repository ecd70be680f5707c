package io.merapi.controller.core.job;

import io.merapi.api.batch.PartitionPolicy;
import io.merapi.api.bus.Action;
import java.util.BitSet;

/** An action that a policy calls for now. */
record Reaction(Action action, Incident incident) {
    boolean isPartial() {
        return action == Action.RESTART_TASK || action == Action.RESTART_POD || action == Action.RESTART_PARTITION;
    }

    /** Adds the indexes that a partial restart takes. */
    void addTargets(Blueprint.TaskPlan task, BitSet indexes) {
        PartitionPolicy partitions = task.spec().partitionPolicy();
        int size = action == Action.RESTART_TASK
                ? task.replicas()
                : action == Action.RESTART_PARTITION && partitions != null ? partitions.partitionSize() : 1;
        int first = incident.index() - incident.index() % Math.max(1, size);
        indexes.set(first, (int) Math.min((long) first + size, task.replicas()));
    }
}
