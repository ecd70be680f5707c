package io.merapi.scheduler.enqueue;

import static java.util.Objects.requireNonNull;

import io.merapi.scheduler.cache.ClusterEvent;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.feature.CurrentCycle;
import io.merapi.scheduler.feature.CycleStep;
import io.merapi.scheduler.feature.EventHandler;
import io.merapi.scheduler.feature.RequeueHooks;
import io.merapi.scheduler.queueing.PendingBucket;
import io.merapi.scheduler.queueing.SchedulingQueue;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BiConsumer;

/**
 * Moves PodGroups from Pending to Inqueue, on which their owners create the pods. A gang that can start is enqueued as
 * it is placed. One that must wait is enqueued here, as far as its queue's limits and the plugins allow, so that its
 * pods are ready when capacity is.
 */
public final class EnqueueAction implements CycleStep, RequeueHooks {
    private final SchedulingQueue schedulingQueue;
    private final SchedulabilityCheck schedulability;
    private final BiConsumer<Gang, CurrentCycle> reconciler;

    public EnqueueAction(
            SchedulingQueue schedulingQueue,
            SchedulabilityCheck schedulability,
            BiConsumer<Gang, CurrentCycle> reconciler) {
        this.schedulingQueue = schedulingQueue;
        this.schedulability = schedulability;
        this.reconciler = reconciler;
    }

    @Override
    public List<EventHandler> eventHandlers() {
        return List.of(
                // Released minResources are no help to a gang that the nodes themselves have too little for.
                new EventHandler(
                        Set.of(ClusterEvent.MIN_RESOURCES_RELEASED),
                        () -> schedulingQueue.activate(bucket ->
                                bucket.awaitsEnqueue() && !bucket.isUnresolvable() && bucket.scarce() == null)),
                new EventHandler(
                        Set.of(ClusterEvent.CAPACITY_FREED, ClusterEvent.INQUEUE_RESOURCES_RELEASED),
                        schedulingQueue::retryEnqueueOfAll));
    }

    @Override
    public boolean run(CurrentCycle cycle) {
        boolean any = false;
        var rejections = new EnqueueRejectionCache();
        Set<QueueInfo> seen = new HashSet<>();
        for (PendingBucket bucket : schedulingQueue.takeEnqueueCandidates()) {
            if (!bucket.gangs().isEmpty()
                    && hasUnknownPods(bucket)
                    && seen.add(bucket.signature().queue())
                    && wouldLoseItsTurn(bucket)) {
                enqueue(bucket.first(), cycle);
                any = true;
            }
            while (!rejections.wouldReject(bucket)
                    && !bucket.gangs().isEmpty()
                    && schedulability.passesQueueLimits(bucket)
                    && schedulability.userMayWaitEnqueued(bucket)) {
                if (!schedulability.mayWaitEnqueued(bucket)) {
                    rejections.add(bucket);
                    break;
                }
                enqueue(bucket.first(), cycle);
                any = true;
            }
        }
        return any;
    }

    private static boolean hasUnknownPods(PendingBucket bucket) {
        return bucket.waitsForCapacity()
                && bucket.signature().request().podSets().isEmpty();
    }

    /**
     * Whether the gang is next in its queue, ahead of other users' gangs whose pods are known. No nodes can be held for
     * pods that are not known, so if it were enqueued only when capacity is free, those gangs would take that first.
     */
    private boolean wouldLoseItsTurn(PendingBucket bucket) {
        QueueInfo queue = bucket.signature().queue();
        return schedulingQueue
                        .bucketsOf(queue, bucket.user()::isAheadOf)
                        .anyMatch(other -> other.waitsForCapacity() && !hasUnknownPods(other))
                && bucket.firstKey()
                        .equals(schedulingQueue.head(
                                queue,
                                other -> other.waitsForCapacity()
                                        && !Collections.disjoint(other.pools(), bucket.pools())))
                && schedulability.passesQueueLimits(bucket)
                && schedulability.userMayWaitEnqueued(bucket);
    }

    /**
     * For a starving gang whose pods are not known, so that no nodes can be reserved for it. Once it is enqueued, its
     * minResources keep other groups from being enqueued. Says whether it was.
     */
    public boolean enqueueStarving(Gang gang, CurrentCycle cycle) {
        PendingBucket bucket = requireNonNull(schedulingQueue.bucketOf(gang));
        boolean allowed =
                bucket.signature().queue().ownUsage().awaitingPods().isZero() && schedulability.isWithinLimits(bucket);
        if (allowed) {
            enqueue(gang, cycle);
        }
        return allowed;
    }

    /**
     * Enqueues the gang if it is not yet, and reconciles it at once, which binds the pods that have just been assigned.
     */
    public void enqueue(Gang gang, CurrentCycle cycle) {
        gang.lifecycle().markEnqueued();
        reconciler.accept(gang, cycle);
    }
}
