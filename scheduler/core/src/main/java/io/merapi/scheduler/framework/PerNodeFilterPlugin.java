package io.merapi.scheduler.framework;

import io.merapi.scheduler.cache.ClusterEvent;
import java.util.Set;
import java.util.function.Consumer;

/**
 * Filters single nodes for a pod, by anything at all: any label, the pods on the node, its load, the time.
 *
 * <p>A node must pass every filter. The first that fails, in file order, gives the reason. Switch: {@code
 * enablePredicate}.
 */
public non-sealed interface PerNodeFilterPlugin extends PerNodePlugin {
    /**
     * Adds the filters for one pod, like kube-scheduler's PreFilter: do the work for the pod here, and leave only a
     * cheap test for each node. It must have no side effects, because placements are tried and undone.
     */
    void addFilters(PodContext pod, PerNodeChecks checks);

    /**
     * The events after which a node that this plugin rejected may pass, like kube-scheduler's EventsToRegister. A gang
     * that the plugin blocked is tried again only after one of them, or when capacity is freed, or when a node, a queue
     * or a HyperNode changes.
     */
    Set<ClusterEvent> eventsToRegister();

    /** A plugin whose answer changes with the time of day records its event here, since no watch reports it. */
    default void recordTimedEvents(Consumer<ClusterEvent> recorder) {}
}
