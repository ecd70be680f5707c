package io.merapi.scheduler.queueing;

import static java.util.Objects.requireNonNull;

import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.ClusterEvent;
import io.merapi.scheduler.cache.NodeInfo;
import io.merapi.scheduler.cache.Pool;
import io.merapi.scheduler.cache.WaitReason;
import io.merapi.scheduler.feature.CurrentCycle;
import io.merapi.scheduler.feature.EventHandler;
import io.merapi.scheduler.feature.RequeueHooks;
import io.merapi.scheduler.placement.GangRequest;
import io.merapi.scheduler.resources.ResourceVector;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A queueing hint for freed capacity: it requeues only the unschedulable buckets that the capacity could help. */
public final class FreedCapacityQueueingHint implements RequeueHooks {
    private static final Set<ClusterEvent> EVENTS = Set.of(
            ClusterEvent.CAPACITY_FREED,
            ClusterEvent.RESERVED_CAPABILITY_RELEASED,
            ClusterEvent.FREE_CAPACITY_CHANGED_UNDER_GUARANTEE);
    private static final int FEW_NODES = 64;

    private final ClusterCache cache;
    private final SchedulingQueue schedulingQueue;
    private final Predicate<PendingBucket> mayUseReservedCapacity;
    private final Set<NodeInfo> freedNodes = new HashSet<>();
    private @Nullable ResourceVector mostFreed;
    private ResourceVector freeUnderGuarantees = ResourceVector.NONE;

    public FreedCapacityQueueingHint(
            ClusterCache cache, SchedulingQueue schedulingQueue, Predicate<PendingBucket> mayUseReservedCapacity) {
        this.cache = cache;
        this.schedulingQueue = schedulingQueue;
        this.mayUseReservedCapacity = mayUseReservedCapacity;
    }

    /**
     * The unused part of a guarantee is kept free. It shrinks when its queue takes capacity, so even a bind can unblock
     * other queues.
     */
    @Override
    public void beforeEvents(CurrentCycle cycle) {
        ResourceVector free = cache.queues().guaranteed().isEmpty()
                ? ResourceVector.NONE
                : Pool.sum(cache.nodes().pools(), Pool::free);
        cache.events().recordIf(!free.equals(freeUnderGuarantees), ClusterEvent.FREE_CAPACITY_CHANGED_UNDER_GUARANTEE);
        freeUnderGuarantees = free;
    }

    @Override
    public List<EventHandler> eventHandlers() {
        return List.of(new EventHandler(EVENTS, () -> {
            freedNodes.addAll(cache.assignments().takeFreedNodes());
            mostFreed = null;
            schedulingQueue.activateLazily(this::mayHelp);
        }));
    }

    @Override
    public void cycleEnded(CurrentCycle cycle) {
        freedNodes.clear();
        mostFreed = null;
    }

    /**
     * Marks a bucket unschedulable again, without an attempt, if the capacity that it was requeued for has been taken.
     * Says whether it did.
     */
    public boolean skipIfNothingLeft(PendingBucket bucket) {
        boolean skip = bucket.state == PendingBucket.State.ACTIVE_IF_CAPACITY_LEFT && !mayHelp(bucket);
        if (skip) {
            schedulingQueue.markUnschedulable(bucket);
        }
        return skip;
    }

    /**
     * False only if the bucket is sure to stay unschedulable: its pools have too little of the scarce resource, or no
     * freed node has enough for any of its pods.
     */
    private boolean mayHelp(PendingBucket bucket) {
        if (bucket.isUnresolvable()
                || bucket.waitsFor(WaitReason.Code.NODE_RESERVED)
                || (bucket.waitsForItsUser() && bucket.switchableGpus().isNone())
                || bucket.waitsFor(WaitReason.Code.BEHIND_IN_QUEUE)
                || bucket.waitsFor(WaitReason.Code.QUEUE_AT_JOB_LIMIT)) {
            return false;
        }
        if (mayUseReservedCapacity.test(bucket)) {
            return true;
        }
        if (bucket.lacksScarceResourceInTotal() || lacksAnyGpu(bucket)) {
            return false;
        }
        WaitReason reason = requireNonNull(bucket.waitReason());
        for (GangRequest.PodSet podSet : bucket.signature().request().podSets()) {
            WaitReason own = reason.of(podSet.key());
            Integer scarce = own.scarce();
            long each = scarce == null ? 0 : podSet.key().shape().request().get(scarce);
            // A vGPU pod is charged memory that its requests do not show, if it asks for a percentage or a whole card.
            boolean unknown = each == 0 && !podSet.key().shape().cards().vgpu().isEmpty();
            if ((scarce == null || unknown)
                    ? !own.code().isUnresolvable()
                    : each > 0 && each <= mostFreed().get(scarce)) {
                return true;
            }
        }
        return bucket.signature().request().podSets().isEmpty();
    }

    /**
     * A bucket that may choose among kinds of GPU has no one scarce resource, so it is judged by whether any GPU is
     * free at all.
     */
    private boolean lacksAnyGpu(PendingBucket bucket) {
        return !bucket.switchableGpus().isNone()
                && bucket.waitsFor(WaitReason.Code.NOT_ENOUGH_RESOURCES)
                && bucket.signature().request().podSets().stream()
                        .allMatch(podSet -> bucket.switchableGpus()
                                .byRole()
                                .containsKey(podSet.key().role()))
                && cache.nodes().pools().stream()
                        .noneMatch(pool -> cache.resources().hasGpus(pool.free()));
    }

    /**
     * Called after a placement, to lower the bound on the freed capacity. With over 64 freed nodes, working that out
     * again would cost more than it saves.
     */
    public void capacityTaken() {
        if (freedNodes.size() <= FEW_NODES) {
            mostFreed = null;
        }
    }

    private ResourceVector mostFreed() {
        if (mostFreed == null) {
            mostFreed = freedNodes.stream().map(NodeInfo::free).reduce(ResourceVector.NONE, ResourceVector::max);
        }
        return mostFreed;
    }
}
