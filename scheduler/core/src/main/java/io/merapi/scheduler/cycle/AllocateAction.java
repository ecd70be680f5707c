package io.merapi.scheduler.cycle;

import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.GangException;
import io.merapi.scheduler.cache.GangMinimum;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.cache.WaitReason;
import io.merapi.scheduler.enqueue.EnqueueAction;
import io.merapi.scheduler.enqueue.SchedulabilityCheck;
import io.merapi.scheduler.fairshare.FairShares;
import io.merapi.scheduler.feature.CurrentCycle;
import io.merapi.scheduler.feature.CycleStep;
import io.merapi.scheduler.framework.Framework;
import io.merapi.scheduler.framework.QueueOrderKey;
import io.merapi.scheduler.gpu.GpuKindChooser;
import io.merapi.scheduler.placement.GangRequest;
import io.merapi.scheduler.placement.NodeReservationExplainer;
import io.merapi.scheduler.placement.PlacementAttempt;
import io.merapi.scheduler.placement.Placer;
import io.merapi.scheduler.queueing.GangQueueingState;
import io.merapi.scheduler.queueing.PendingBucket;
import io.merapi.scheduler.queueing.SchedulingQueue;
import io.merapi.scheduler.reservation.ReservationAction;
import io.merapi.scheduler.resources.ResourceIndex;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.PriorityQueue;

/**
 * Volcano's allocate action: it takes the active buckets in queue order and job order, and places, preempts for, or
 * marks unschedulable the first gang of each. Gangs that are not enqueued yet are in the same order, so a gang does not
 * lose its turn because its pods do not exist yet.
 */
final class AllocateAction implements CycleStep {
    /** The bucket that a queue would place next, and the queue's place in the order for that request. */
    private record Turn(PendingBucket bucket, QueueOrderKey order) {}

    private final ClusterCache cache;
    private final FeatureRegistry features;
    private final Framework framework;
    private final Placer placer;
    private final SchedulingQueue schedulingQueue;
    private final SchedulabilityCheck schedulability;
    private final EnqueueAction enqueue;

    AllocateAction(ClusterCache cache, FeatureRegistry features, EnqueueAction enqueue) {
        this.cache = cache;
        this.features = features;
        this.framework = features.framework;
        this.placer = features.placer;
        this.schedulingQueue = features.schedulingQueue;
        this.schedulability = features.schedulability;
        this.enqueue = enqueue;
    }

    FairShares shares() {
        return new FairShares(cache, framework, placer);
    }

    @Override
    public boolean run(CurrentCycle cycle) {
        if (!schedulingQueue.anyActive()) {
            return false;
        }
        PendingBucket urgent = schedulingQueue.firstUrgent();
        if (urgent == null) {
            allocateInQueueOrder(cycle);
        } else if (!features.reservations.givesUpFirstTurn(urgent.first(), cycle)) {
            takeTurn(urgent, cycle);
        }
        return true;
    }

    /** Each turn gives one gang its minimum, or one more pod, and then its queue takes a new place in the order. */
    private void allocateInQueueOrder(CurrentCycle cycle) {
        List<QueueInfo> queues = schedulingQueue.activeQueues();
        if (queues.size() == 1) {
            PendingBucket bucket = schedulingQueue.firstOf(queues.getFirst());
            while (bucket != null && takeTurn(bucket, cycle)) {
                bucket = schedulingQueue.firstOf(queues.getFirst());
            }
            return;
        }
        FairShares fairShares = shares();
        Comparator<Turn> order = Comparator.comparing(Turn::order, framework::compareQueues);
        boolean byTree = framework.queueOrderDependsOnOtherQueues();
        Collection<Turn> ordered = byTree ? new ArrayList<>() : new PriorityQueue<>(order);
        queues.forEach(queue -> nextTurn(queue, fairShares, cycle).ifPresent(ordered::add));
        while (!ordered.isEmpty()) {
            Turn turn = ordered instanceof PriorityQueue<Turn> heap ? heap.element() : Collections.min(ordered, order);
            ordered.remove(turn);
            if (!takeTurn(turn.bucket(), cycle)) {
                return;
            }
            nextTurn(turn.bucket().signature().queue(), fairShares, cycle).ifPresent(ordered::add);
        }
    }

    /**
     * Finds the queue's first bucket that could start or preempt, and marks those before it unschedulable. The queue's
     * place in the order depends on what that bucket requests.
     */
    private Optional<Turn> nextTurn(QueueInfo queue, FairShares fairShares, CurrentCycle cycle) {
        for (PendingBucket bucket = schedulingQueue.firstOf(queue);
                bucket != null;
                bucket = schedulingQueue.firstOf(queue)) {
            if (!features.freedCapacity.skipIfNothingLeft(bucket)) {
                try (var _ = ReservationAction.simulateRemove(
                        features.reservations.access().ignorableBy(bucket))) {
                    PlacementAttempt attempt = attempt(bucket);
                    if (schedulability.mayStart(bucket, attempt)
                            || features.gpuChooser.betterChoice(bucket, attempt) != null
                            || mayPreempt(bucket, attempt, cycle)) {
                        return Optional.of(
                                new Turn(bucket, fairShares.queueOrderKey(queue, bucket.requested(), bucket.pools())));
                    }
                    markUnschedulable(bucket, attempt);
                }
            }
        }
        return Optional.empty();
    }

    /** Returns false if the turn affected other gangs, so that the cycle must begin again before the next turn. */
    private boolean takeTurn(PendingBucket bucket, CurrentCycle cycle) {
        return GangException.call(bucket.first(), () -> allocateFirstGang(bucket, cycle));
    }

    private boolean allocateFirstGang(PendingBucket bucket, CurrentCycle cycle) {
        if (features.freedCapacity.skipIfNothingLeft(bucket)) {
            return true;
        }
        Gang gang = bucket.first();
        boolean affectsNoOther = gang.hold().reservation() == null
                && !bucket.signature().queue().spec().options().fifo();
        boolean assigned;
        List<Gang> ignored = features.reservations.access().ignorableBy(bucket);
        try (var _ = ReservationAction.simulateRemove(ignored)) {
            PlacementAttempt attempt = attempt(bucket);
            GpuKindChooser.Option better = features.gpuChooser.betterChoice(bucket, attempt);
            if (better != null) {
                features.gpuChooser.adopt(bucket, better, cycle);
                // The gang is reconciled into a bucket for its new request, and keeps its turn.
                GangQueueingState.of(gang).retryFirst();
                return false;
            }
            assigned = schedulability.mayStart(bucket, attempt) && features.minResourcesCheck.place(bucket, attempt);
            if (assigned) {
                placeMoreExtras(gang, bucket);
            } else if (mayPreempt(bucket, attempt, cycle) && features.preemption.tryPreempt(bucket, cycle)) {
                assigned = true;
                affectsNoOther = false;
            } else {
                markUnschedulable(bucket, attempt);
            }
        }
        if (GangQueueingState.of(gang).isRetriedFirst()) {
            endRetryFirst(bucket, assigned, cycle);
        }
        if (assigned) {
            affectsNoOther &= !features.reservations.placedAheadOf(ignored, bucket, cycle);
            features.userOrder.placed(bucket);
            enqueue.enqueue(gang, cycle);
            features.freedCapacity.capacityTaken();
        }
        return !assigned || affectsNoOther;
    }

    private void endRetryFirst(PendingBucket bucket, boolean assigned, CurrentCycle cycle) {
        Gang gang = bucket.first();
        GangQueueingState.of(gang).clearRetryFirst();
        cache.gangs().markDirty(gang);
        if (!assigned) {
            features.preemptionExecutor.end(gang, cycle);
            features.reservations.renew(bucket, cycle);
        }
    }

    private PlacementAttempt attempt(PendingBucket bucket) {
        return bucket.attempt(placer, cache.nodes());
    }

    private boolean mayPreempt(PendingBucket bucket, PlacementAttempt attempt, CurrentCycle cycle) {
        return features.preemption.mayHelp(bucket, cycle) && schedulability.lacksOnlyCapacity(bucket, attempt);
    }

    /**
     * A turn costs in proportion to the gang's tasks, so a large gang with very many tasks places several extra pods in
     * one. That can take it past its fair share by at most a sixty-fourth.
     */
    private void placeMoreExtras(Gang gang, PendingBucket bucket) {
        GangRequest request = bucket.signature().request();
        int more = (int) Math.min(request.podSets().size() / 8, gang.used().get(ResourceIndex.PODS) / 64);
        if (more > 0
                && request.minimum().equals(GangMinimum.ONE)
                && gang.topology().subGroupPolicies().isEmpty()) {
            PlacementAttempt batch = placer.attempt(
                    bucket.signature().queue(),
                    GangRequest.of(new GangMinimum(more, Map.of()), gang.pendingPodSets(), framework.taskOrder(gang))
                            .with(request.access()));
            if (features.minResourcesCheck.check(bucket, batch) == null) {
                batch.place(gang);
            }
        }
    }

    private String note(PendingBucket bucket, PlacementAttempt attempt, WaitReason cause) {
        String reserved =
                cause.code() == WaitReason.Code.QUEUE_AT_CAPABILITY ? "" : NodeReservationExplainer.note(attempt);
        String obstacle = features.preemption.obstacleFor(bucket);
        return reserved.isEmpty() ? obstacle : obstacle.isEmpty() ? reserved : reserved + "; " + obstacle;
    }

    private void markUnschedulable(PendingBucket bucket, PlacementAttempt attempt) {
        WaitReason cause = features.gpuChooser.explain(bucket, schedulability.explain(bucket, attempt));
        WaitReason reason = cause.withNote(cause.code().isForCapacity() ? note(bucket, attempt, cause) : "");
        if (!reason.equals(bucket.waitReason())) {
            bucket.setWaitReason(reason, attempt.minResources());
            bucket.gangs().forEach(orderKey -> cache.gangs().markDirty(orderKey.gang()));
        }
        schedulingQueue.markUnschedulable(bucket);
    }
}
