package io.merapi.scheduler.feature;

import java.util.List;

/**
 * What a feature implements to learn that the gangs which it has blocked may go on. A gang that is found unschedulable
 * is not tried again until some feature requeues it, so a feature that blocks gangs must implement one of these
 * methods.
 */
public interface RequeueHooks {
    /**
     * The events that can unblock what this feature blocked. Asked once; the handlers run before changed gangs are
     * reconciled.
     */
    default List<EventHandler> eventHandlers() {
        return List.of();
    }

    /** Runs just before the handlers, for changes that no watch reports, such as the end of a timeout. */
    default void beforeEvents(CurrentCycle cycle) {}

    /** Runs just before gangs are placed, for requeueing that needs every gang to be reconciled and in its bucket. */
    default void requeue(CurrentCycle cycle) {}

    /** Runs when no action has anything left to do. A feature that waits for a time asks for it here. */
    default void cycleEnded(CurrentCycle cycle) {}
}
