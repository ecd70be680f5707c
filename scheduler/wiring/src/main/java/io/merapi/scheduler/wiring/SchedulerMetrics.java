package io.merapi.scheduler.wiring;

import io.merapi.scheduler.plan.Effect;
import java.time.Duration;

/**
 * The events that the scheduler's metrics count. Only the service exports metrics, so each method does nothing by
 * default.
 */
public interface SchedulerMetrics {
    SchedulerMetrics NONE = new SchedulerMetrics() {};

    /** A scheduling cycle has ended. */
    default void recordCycle(Duration took) {}

    /** A gang has started, this long after it began to wait. */
    default void gangStarted(Duration waited) {}

    /** A node has been chosen for a pod, and the Binding is about to be sent. */
    default void assumed(Effect.Bind bind) {}

    /** The API server has accepted a Binding, in a request that took this long. */
    default void bound(Effect.Bind bind, Duration call) {}

    default void bindFailed() {}

    default void evicting(Effect.Evict evict) {}

    /** A pod has been given the condition {@code PodScheduled=False}. */
    default void unschedulable() {}
}
