package io.merapi.scheduler.cycle;

import static java.util.Objects.requireNonNull;

import io.merapi.scheduler.binding.GangBinder;
import io.merapi.scheduler.binding.OverbookedNodeRepair;
import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.GangException;
import io.merapi.scheduler.cache.GangMinimum;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.cache.WaitReason;
import io.merapi.scheduler.descheduling.ShuffleAction;
import io.merapi.scheduler.enqueue.EnqueueRejectionCache;
import io.merapi.scheduler.enqueue.QueueLimits;
import io.merapi.scheduler.enqueue.SchedulabilityCheck;
import io.merapi.scheduler.fairshare.FairShares;
import io.merapi.scheduler.feature.CycleState;
import io.merapi.scheduler.framework.Framework;
import io.merapi.scheduler.framework.QueueOrderKey;
import io.merapi.scheduler.gpu.GpuKindChooser;
import io.merapi.scheduler.hold.HoldRegistry;
import io.merapi.scheduler.holdlimit.HoldLimitAction;
import io.merapi.scheduler.holdlimit.IdleCapacityMeter;
import io.merapi.scheduler.minresources.HoldShareLimits;
import io.merapi.scheduler.minresources.MinResourcesCheck;
import io.merapi.scheduler.minresources.MinResourcesHolds;
import io.merapi.scheduler.placement.GangRequest;
import io.merapi.scheduler.placement.PlacementAttempt;
import io.merapi.scheduler.placement.Placer;
import io.merapi.scheduler.preemption.PreemptionAction;
import io.merapi.scheduler.preemption.PreemptionExecutor;
import io.merapi.scheduler.queueing.FreedCapacityHint;
import io.merapi.scheduler.queueing.PendingBucket;
import io.merapi.scheduler.queueing.SchedulingQueue;
import io.merapi.scheduler.reservation.BackfillAction;
import io.merapi.scheduler.reservation.IdleBudgets;
import io.merapi.scheduler.reservation.ReservationAction;
import io.merapi.scheduler.reservation.StartTimeEstimator;
import io.merapi.scheduler.resourcequota.PriorityClassQuotas;
import io.merapi.scheduler.resourcequota.ResourceQuotaCheck;
import io.merapi.scheduler.resources.ResourceIndex;
import io.merapi.scheduler.status.PendingGangExplainer;
import io.merapi.scheduler.status.PendingGangExplanation;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.PriorityQueue;

/**
 * Hands out room under one set of rules. Admission and placement share one order, so a gang does not lose its turn for not
 * having been admitted, or for its pods not existing yet.
 */
public final class AllocateAction {
    private record Turn(PendingBucket line, QueueOrderKey standing) {}

    private final ClusterCache cache;
    private final Framework framework;
    private final Placer placer;
    private final SchedulingQueue schedulingQueue;
    private final GangReconciler gangReconciler;
    private final SchedulabilityCheck schedulability;
    private final FreedCapacityHint freedCapacityHint;
    private final QueueLimits queueLimits;
    private final PriorityClassQuotas priorityClassQuotas;
    private final ResourceQuotaCheck resourceQuotaCheck;
    private final HoldRegistry holdRegistry;
    private final HoldLimitAction holdLimitAction;
    private final MinResourcesCheck minResourcesCheck;
    private final PreemptionExecutor preemptionExecutor;
    private final ReservationAction reservationAction;
    private final PreemptionAction preemptionAction;
    private final GpuKindChooser gpuChooser;
    private final BackfillAction backfillAction;
    private final StartTimeEstimator startTimes;
    private final ShuffleAction shuffleAction;
    private final OverbookedNodeRepair overbookedNodeRepair;

    public AllocateAction(ClusterCache cache) {
        this.cache = cache;
        this.framework = new Framework(cache);
        this.placer = new Placer(cache, framework);
        this.schedulingQueue = new SchedulingQueue(framework);
        this.resourceQuotaCheck = new ResourceQuotaCheck(cache, framework, schedulingQueue);
        this.priorityClassQuotas = new PriorityClassQuotas(cache);
        this.queueLimits = new QueueLimits(cache, framework, schedulingQueue, resourceQuotaCheck);
        this.holdRegistry = new HoldRegistry(cache, schedulingQueue);
        var holdShareLimits = new HoldShareLimits(cache, framework, placer);
        var minResourcesHolds = new MinResourcesHolds(cache, framework, placer, holdRegistry, holdShareLimits);
        this.minResourcesCheck =
                new MinResourcesCheck(cache, framework, placer, schedulingQueue, minResourcesHolds, holdShareLimits);
        this.schedulability = new SchedulabilityCheck(cache, framework, placer, queueLimits, minResourcesCheck);
        this.preemptionExecutor = new PreemptionExecutor(cache, framework, placer, holdRegistry);
        var budgets = new IdleBudgets();
        this.reservationAction =
                new ReservationAction(cache, framework, placer, schedulingQueue, holdRegistry, budgets);
        this.holdLimitAction = new HoldLimitAction(
                cache,
                holdRegistry,
                reservationAction,
                budgets,
                new IdleCapacityMeter(cache, placer, schedulingQueue, schedulability));
        this.gpuChooser = new GpuKindChooser(cache, framework, placer, schedulability);
        this.preemptionAction = new PreemptionAction(
                cache,
                framework,
                placer,
                schedulingQueue,
                schedulability,
                reservationAction,
                preemptionExecutor,
                gpuChooser);
        this.backfillAction =
                new BackfillAction(cache, framework, placer, schedulingQueue, schedulability, reservationAction);
        this.startTimes = new StartTimeEstimator(cache, framework, placer, schedulingQueue, reservationAction);
        this.shuffleAction = new ShuffleAction(cache, framework);
        this.overbookedNodeRepair = new OverbookedNodeRepair(cache, framework);
        var binder = new GangBinder(cache, framework, placer, preemptionExecutor, holdRegistry);
        this.gangReconciler = new GangReconciler(
                cache,
                framework,
                schedulingQueue,
                new GangReconciler.Followers(
                        binder,
                        preemptionExecutor,
                        reservationAction,
                        queueLimits,
                        resourceQuotaCheck,
                        priorityClassQuotas,
                        minResourcesHolds,
                        preemptionAction,
                        backfillAction,
                        startTimes));
        this.freedCapacityHint =
                new FreedCapacityHint(cache, framework, schedulingQueue, gangReconciler, binder, reservationAction);
    }

    public FairShares shares() {
        return new FairShares(cache, framework, placer);
    }

    /** Empty unless the gang is in a line. */
    public Optional<PendingGangExplanation> inquire(Gang gang) {
        return Optional.ofNullable(schedulingQueue.bucketOf(gang))
                .map(bucket -> new PendingGangExplainer(cache, framework, placer, schedulingQueue, holdRegistry)
                        .explain(gang, bucket));
    }

    /** Goes on until nothing more can be done. */
    public void run(CycleState cycle) {
        List<String> namespaces = cache.takeChangedQuotas();
        resourceQuotaCheck.quotasChanged(namespaces);
        priorityClassQuotas.quotasChanged(namespaces);
        while (reviewChanged(cycle)
                || priorityClassQuotas.update(cycle)
                || resourceQuotaCheck.offerFreedQuota(cycle)
                || reservationAction.resumeSuspended(cycle)
                || serveLines(cycle)
                || reservationAction.reserveForStarving(cycle, gang -> admitOverdue(gang, cycle))
                || lendReserved(cycle)
                || holdLimitAction.enforce(cycle)
                || admitAhead(cycle)
                || overbookedNodeRepair.repair(cycle)
                || shuffleAction.run(cycle)
                || startTimes.update(cycle)) {
            // Each step is taken only when those before it have nothing left to do.
        }
        freedCapacityHint.reset();
        holdRegistry.wakeAtNextEnd(cycle);
        reservationAction.wakeWhenAffordable(cycle);
    }

    private boolean reviewChanged(CycleState cycle) {
        holdRegistry.expire();
        holdLimitAction.followDepartures(cycle);
        freedCapacityHint.ring();
        List<Gang> changed = cache.gangs().takeDirty();
        changed.forEach(gang -> GangException.run(gang, () -> gangReconciler.reconcile(gang, cycle)));
        return !changed.isEmpty();
    }

    private boolean serveLines(CycleState cycle) {
        queueLimits.requeue();
        minResourcesCheck.requeue(cycle);
        preemptionAction.requeue(cycle);
        if (!schedulingQueue.anyActive()) {
            return false;
        }
        PendingBucket urgent = schedulingQueue.firstUrgent();
        if (urgent != null) {
            serve(urgent, cycle);
        } else {
            serveQueues(cycle);
        }
        return true;
    }

    /** Each turn gives one gang its minimum, or one more pod, and then its queue takes a new place in the order. */
    private void serveQueues(CycleState cycle) {
        List<QueueInfo> queues = schedulingQueue.activeQueues();
        if (queues.size() == 1) {
            PendingBucket bucket = schedulingQueue.firstOf(queues.getFirst());
            while (bucket != null && serve(bucket, cycle)) {
                bucket = schedulingQueue.firstOf(queues.getFirst());
            }
            return;
        }
        FairShares fairShares = shares();
        Comparator<Turn> order = Comparator.comparing(Turn::standing, framework::compareQueues);
        boolean byTree = framework.queueOrderDependsOnOtherQueues();
        Collection<Turn> ordered = byTree ? new ArrayList<>() : new PriorityQueue<>(order);
        queues.forEach(queue -> nextTurn(queue, fairShares, cycle).ifPresent(ordered::add));
        while (!ordered.isEmpty()) {
            Turn turn = ordered instanceof PriorityQueue<Turn> heap ? heap.element() : Collections.min(ordered, order);
            ordered.remove(turn);
            if (!serve(turn.line(), cycle)) {
                return;
            }
            nextTurn(turn.line().signature.queue(), fairShares, cycle).ifPresent(ordered::add);
        }
    }

    /** A queue stands in the order for the first thing that it could really use. */
    private Optional<Turn> nextTurn(QueueInfo queue, FairShares fairShares, CycleState cycle) {
        for (PendingBucket bucket = schedulingQueue.firstOf(queue);
                bucket != null;
                bucket = schedulingQueue.firstOf(queue)) {
            if (!staysAsleep(bucket)) {
                try (var _ = ReservationAction.simulateRemove(reservationAction.ignorableBy(bucket))) {
                    PlacementAttempt placementAttempt = attempt(bucket);
                    if (schedulability.mayStart(bucket, placementAttempt)
                            || gpuChooser.betterChoice(bucket, placementAttempt) != null
                            || mayClaim(bucket, placementAttempt, cycle)) {
                        return Optional.of(
                                new Turn(bucket, fairShares.queueOrderKey(queue, bucket.requested, bucket.pools)));
                    }
                    block(bucket, placementAttempt);
                }
            }
        }
        return Optional.empty();
    }

    /** False if the turn changed more than its own gang, so that the others must be looked at before the next. */
    private boolean serve(PendingBucket bucket, CycleState cycle) {
        return GangException.call(bucket.first(), () -> serveFirst(bucket, cycle));
    }

    private boolean serveFirst(PendingBucket bucket, CycleState cycle) {
        if (staysAsleep(bucket)) {
            return true;
        }
        Gang gang = bucket.first();
        boolean alone = gang.hold().reservation() == null
                && !bucket.signature.queue().spec().options().fifo();
        boolean won;
        try (var _ = ReservationAction.simulateRemove(reservationAction.ignorableBy(bucket))) {
            PlacementAttempt placementAttempt = attempt(bucket);
            GpuKindChooser.Option better = gpuChooser.betterChoice(bucket, placementAttempt);
            if (better != null) {
                gpuChooser.adopt(bucket, better, cycle);
                // It comes back with another need, and the turn is still its own.
                gang.progress().owedTurn = true;
                return false;
            }
            won = schedulability.mayStart(bucket, placementAttempt)
                    && minResourcesCheck.place(bucket, placementAttempt);
            if (won) {
                placeMoreExtras(gang, bucket);
            } else if (mayClaim(bucket, placementAttempt, cycle) && preemptionAction.tryPreempt(bucket, cycle)) {
                won = true;
                alone = false;
            } else {
                block(bucket, placementAttempt);
            }
        }
        if (gang.progress().owedTurn) {
            settleOwedTurn(bucket, won, cycle);
        }
        if (won) {
            admit(gang, cycle);
            freedCapacityHint.capacityTaken();
        }
        return !won || alone;
    }

    private void settleOwedTurn(PendingBucket bucket, boolean won, CycleState cycle) {
        Gang gang = bucket.first();
        gang.progress().owedTurn = false;
        cache.gangs().markDirty(gang);
        if (!won) {
            preemptionExecutor.end(gang, cycle);
            reservationAction.renew(bucket, cycle);
        }
    }

    /** Room was freed, but nothing that the line could use is left of it. */
    private boolean staysAsleep(PendingBucket bucket) {
        boolean stays =
                bucket.state == PendingBucket.State.ACTIVE_IF_CAPACITY_LEFT && !freedCapacityHint.mayHelp(bucket);
        if (stays) {
            schedulingQueue.markUnschedulable(bucket);
        }
        return stays;
    }

    private PlacementAttempt attempt(PendingBucket bucket) {
        return bucket.attempt(placer, cache.nodes());
    }

    private boolean mayClaim(PendingBucket bucket, PlacementAttempt placementAttempt, CycleState cycle) {
        return preemptionAction.mayHelp(bucket, cycle) && schedulability.lacksOnlyCapacity(bucket, placementAttempt);
    }

    /**
     * A turn costs in proportion to the gang's tasks, so a large gang of very many tasks takes several extra pods in one. It can
     * pass its fair share by no more than a sixty-fourth.
     */
    private void placeMoreExtras(Gang gang, PendingBucket bucket) {
        GangRequest request = bucket.signature.request();
        int more = (int) Math.min(request.podSets().size() / 8, gang.used().get(ResourceIndex.PODS) / 64);
        if (more > 0
                && request.minimum().equals(GangMinimum.ONE)
                && gang.topology().subGroupPolicies().isEmpty()) {
            PlacementAttempt batch = placer.attempt(
                    bucket.signature.queue(),
                    GangRequest.of(new GangMinimum(more, Map.of()), gang.pendingPodSets(), framework.taskOrder(gang)));
            if (minResourcesCheck.check(bucket, batch) == null) {
                batch.place(gang);
            }
        }
    }

    private void block(PendingBucket bucket, PlacementAttempt placementAttempt) {
        WaitReason cause = gpuChooser.explain(bucket, schedulability.explain(bucket, placementAttempt));
        WaitReason reason = cause.withNote(cause.code().isForCapacity() ? bucket.protection : "");
        if (!reason.equals(bucket.waitReason)) {
            bucket.setWaitReason(reason, placementAttempt.minResources());
            bucket.gangs.forEach(orderKey -> cache.gangs().markDirty(orderKey.gang()));
        }
        schedulingQueue.markUnschedulable(bucket);
    }

    private boolean lendReserved(CycleState cycle) {
        Gang gang = backfillAction.run(cycle);
        if (gang != null) {
            admit(gang, cycle);
        }
        return gang != null;
    }

    /** No nodes can be chosen for pods that are not known. The quota that it is promised keeps other groups out instead. */
    private boolean admitOverdue(Gang gang, CycleState cycle) {
        PendingBucket bucket = requireNonNull(schedulingQueue.bucketOf(gang));
        boolean due =
                bucket.signature.queue().ownUsage().awaitingPods().isZero() && schedulability.isWithinLimits(bucket);
        if (due) {
            admit(gang, cycle);
        }
        return due;
    }

    private boolean admitAhead(CycleState cycle) {
        boolean any = false;
        var enqueueRejectionCache = new EnqueueRejectionCache();
        for (PendingBucket bucket : schedulingQueue.takeEnqueueCandidates()) {
            while (!enqueueRejectionCache.wouldReject(bucket)
                    && !bucket.gangs.isEmpty()
                    && schedulability.passesQueueLimits(bucket)) {
                if (!schedulability.mayWaitEnqueued(bucket)) {
                    enqueueRejectionCache.add(bucket);
                    break;
                }
                admit(bucket.first(), cycle);
                any = true;
            }
        }
        return any;
    }

    private void admit(Gang gang, CycleState cycle) {
        gang.progress().admitted = true;
        gangReconciler.reconcile(gang, cycle);
    }
}
