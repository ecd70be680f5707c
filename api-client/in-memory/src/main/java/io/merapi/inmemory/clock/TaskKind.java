package io.merapi.inmemory.clock;

/**
 * The kinds of work that the parts of a cluster schedule. Tasks that are due at the same instant run in this order,
 * unless the clock interleaves them. So the controller sees an evicted pod before its kubelet removes it, and the
 * scheduler decides once all else is done.
 */
public enum TaskKind {
    /** A request travels to the API server, or its reply travels back. */
    NETWORK,
    WATCH_EVENT,
    /** Any task that names no activity, such as a retry. */
    TIMER,
    /** The controller builds a request that takes much CPU, such as one with a new SSH key. */
    SLOW_TASK,
    RESOURCE_QUOTA_SYNC,
    /** A ResourceClaim is made from its template, or deallocated. */
    RESOURCE_CLAIM_SYNC,
    RECONCILE,
    /** An object whose owner is gone is deleted. */
    ORPHAN_COLLECTION,
    /** A pod whose node is gone is deleted. */
    POD_COLLECTION,
    KUBELET,
    /** The controller reconciles a job once for a burst of pod events, such as all of its pods starting. */
    DEBOUNCE,
    SCHEDULING_CYCLE
}
