package io.merapi.scheduler.cache;

import static java.util.stream.Collectors.toUnmodifiableSet;

import java.util.Set;
import java.util.stream.Stream;

/**
 * A kind of change that may let a waiting gang start, like kube-scheduler's ClusterEvent. The cache records each in
 * {@link ClusterEventCounters}. A feature or plugin names those that can end the waits that it causes.
 */
public enum ClusterEvent {
    /** A node was added or deleted, or its allocatable, labels, taints, kind of GPU or NodeReservations changed. */
    NODE_CHANGED,
    /** A queue was added or deleted, or its spec or its effective QueuePolicy changed. */
    QUEUE_CHANGED,
    HYPERNODE_CHANGED,
    /**
     * A pod was added or deleted, reached another {@link PodStage}, joined another gang, or changed in what it asks for
     * or in whether it may be evicted.
     */
    POD_CHANGED,
    /** A PodGroup was added or deleted, or its spec or priority changed. */
    POD_GROUP_CHANGED,
    DISRUPTION_BUDGET_CHANGED,
    /** A pod that another pod's affinity or topology spread selects got a node, or began to terminate. */
    SELECTED_POD_CHANGED,
    /** A volume, a device or a claim for either changed in any way. */
    CLAIM_CHANGED,
    /** The same, in a way that may make a node feasible. Every such event is a {@link #CLAIM_CHANGED} too. */
    CLAIM_MAY_FIT,
    /** New measurements of the nodes' load arrived, or the last ones expired. */
    NODE_LOAD_CHANGED,
    /** The time window of a revocable zone opened or closed. */
    REVOCABLE_ZONE_CHANGED,
    /** A node began or ceased to be avoided because its kubelet rejected a pod. */
    NODE_BACKOFF_CHANGED,
    /** A pod began or ceased to wait for a vGPU device plugin, or the bind of a vGPU pod failed. */
    VGPU_ALLOCATION_CHANGED,
    /** An assignment was released. Those that are undone within a trial do not count. */
    ASSIGNMENT_RELEASED,
    /**
     * A node or a queue may have more capacity. An assignment was released, its charge went to another queue, or its
     * pod no longer matches a selector.
     */
    CAPACITY_FREED,
    /** The cluster's free capacity changed while some queue has a guarantee. */
    FREE_CAPACITY_CHANGED_UNDER_GUARANTEE,
    /** A queue's usage or demand changed, also within a trial. */
    QUEUE_USAGE_CHANGED,
    /** A waiting gang's pods began or ceased to count for the fair shares, though they have not changed. */
    DEMAND_CHANGED,
    /** A gang no longer has any assignment in its queue, which lowers the number of jobs that run there. */
    GANG_LEFT_QUEUE,
    /** Enqueued groups take less of their queue by their minResources, whether they wait for capacity or for pods. */
    INQUEUE_RESOURCES_RELEASED,
    /** Less is set aside for pods that enqueued groups have yet to create. */
    MIN_RESOURCES_RELEASED,
    /** A reservation was made or ended, or a gang became due for one. */
    RESERVATION_CHANGED,
    /** A reservation ended, so its queue's other gangs may use that part of the queue's capability. */
    RESERVED_CAPABILITY_RELEASED;

    /** The cluster's layout is its nodes, queues and HyperNodes. It decides what could fit if no pod were running. */
    public static final Set<ClusterEvent> LAYOUT = Set.of(NODE_CHANGED, QUEUE_CHANGED, HYPERNODE_CHANGED);

    /** Whatever can change the queues' fair shares, or which pods could be evicted. */
    public static final Set<ClusterEvent> PODS_OR_LAYOUT = union(
            LAYOUT, POD_CHANGED, POD_GROUP_CHANGED, DEMAND_CHANGED, DISRUPTION_BUDGET_CHANGED, NODE_BACKOFF_CHANGED);

    public static Set<ClusterEvent> union(Set<ClusterEvent> some, ClusterEvent... more) {
        return Stream.concat(some.stream(), Stream.of(more)).collect(toUnmodifiableSet());
    }
}
