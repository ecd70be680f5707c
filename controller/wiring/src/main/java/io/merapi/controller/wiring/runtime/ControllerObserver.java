package io.merapi.controller.wiring.runtime;

import io.merapi.api.ObjectRef;
import io.merapi.api.batch.JobPhase;
import io.merapi.api.scheduling.PodGroupPhase;
import io.merapi.controller.core.job.plan.JobPlan;
import java.time.Duration;
import java.util.function.ToIntFunction;

/** Is notified of what the controllers do. The service turns that into metrics, and tests inspect the plans. */
public interface ControllerObserver {
    ControllerObserver NONE = new ControllerObserver() {};

    /** {@code podGroupCounts} gives the queue's current number of PodGroups in a phase, whenever it is asked. */
    default void queueAdded(String queue, ToIntFunction<PodGroupPhase> podGroupCounts) {}

    default void queueDeleted(String queue) {}

    /** Called before the plan's writes are queued. */
    default void jobPlanned(ObjectRef job, JobPlan plan) {}

    default void jobEnteredPhase(String queue, JobPhase phase) {}

    default void podCreated(Duration sinceJobCreation) {}
}
