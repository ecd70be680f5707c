package io.merapi.scheduler.plugins;

import io.merapi.scheduler.model.Slot;

/** Higher priority goes first. */
record PriorityPlugin() implements JobOrder, TaskOrder {
    @Override
    public int compareJobs(Standing a, Standing b) {
        return Integer.compare(b.priority(), a.priority());
    }

    @Override
    public int compareTasks(Slot a, Slot b) {
        return Integer.compare(b.priority(), a.priority());
    }
}
