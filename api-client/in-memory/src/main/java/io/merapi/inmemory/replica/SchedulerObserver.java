package io.merapi.inmemory.replica;

import io.merapi.inmemory.store.StoredObject;
import io.merapi.scheduler.facts.Change;
import io.merapi.scheduler.plan.Plan;
import java.time.Instant;
import java.util.List;

/** Lets a test or a report see what one {@link SchedulerReplica} sees and decides. */
public interface SchedulerObserver {
    SchedulerObserver NONE = new SchedulerObserver() {};

    /** Called for each object that one of the scheduler's watches delivers. */
    default void watched(StoredObject object, boolean deleted) {}

    /** Returns the changes that the cycle gets. */
    default List<Change> beforeCycle(List<Change> changes) {
        return changes;
    }

    /** Called with each plan, before any of its writes is sent. */
    default void planned(List<Change> changes, Plan plan, Instant now) {}
}
