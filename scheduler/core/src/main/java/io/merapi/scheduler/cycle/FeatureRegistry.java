package io.merapi.scheduler.cycle;

import io.merapi.scheduler.binding.GangBinder;
import io.merapi.scheduler.binding.OverbookedNodeRepair;
import io.merapi.scheduler.binding.PartialGangTimeout;
import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.descheduling.ShuffleAction;
import io.merapi.scheduler.enqueue.QueueAndQuotaChecks;
import io.merapi.scheduler.enqueue.SchedulabilityCheck;
import io.merapi.scheduler.framework.Framework;
import io.merapi.scheduler.gpu.GpuKindChoiceReconciler;
import io.merapi.scheduler.gpu.GpuKindChooser;
import io.merapi.scheduler.gpu.GpuPodReplacer;
import io.merapi.scheduler.hold.HoldRegistry;
import io.merapi.scheduler.holdlimit.HoldLimitAction;
import io.merapi.scheduler.holdlimit.IdleCapacityMeter;
import io.merapi.scheduler.minresources.MinResourcesCheck;
import io.merapi.scheduler.minresources.MinResourcesFairShareLimit;
import io.merapi.scheduler.minresources.MinResourcesHolds;
import io.merapi.scheduler.nodereservation.NodeReservationAction;
import io.merapi.scheduler.pastuse.waiting.PastUseMessages;
import io.merapi.scheduler.placement.Placer;
import io.merapi.scheduler.preemption.PreemptionAction;
import io.merapi.scheduler.preemption.PreemptionExecutor;
import io.merapi.scheduler.queueing.FreedCapacityQueueingHint;
import io.merapi.scheduler.queueing.PlacementQueueingHints;
import io.merapi.scheduler.queueing.SchedulingQueue;
import io.merapi.scheduler.queueing.UserOrder;
import io.merapi.scheduler.queuepolicy.QueueAccessCheck;
import io.merapi.scheduler.reservation.BackfillAction;
import io.merapi.scheduler.reservation.ReservationAction;
import io.merapi.scheduler.reservation.ReservationIdleBudgets;
import io.merapi.scheduler.reservation.ReservationState;
import io.merapi.scheduler.reservation.StartTimeEstimator;
import io.merapi.scheduler.resourcequota.PriorityClassQuotas;
import io.merapi.scheduler.resourcequota.ResourceQuotaCheck;
import io.merapi.scheduler.runlimit.RunTimeEnforcer;
import io.merapi.scheduler.userlimits.UserLimitCheck;

/**
 * Builds every feature for one configuration, and gives each the others that it needs. A new feature is constructed
 * here.
 */
final class FeatureRegistry {
    final Framework framework;
    final Placer placer;
    final SchedulingQueue schedulingQueue;
    final UserOrder userOrder;
    final HoldRegistry holds;
    final QueueAccessCheck queueAccess;
    final ResourceQuotaCheck resourceQuotas;
    final PriorityClassQuotas priorityQuotas;
    final MinResourcesHolds minResourcesHolds;
    final MinResourcesCheck minResourcesCheck;
    final QueueAndQuotaChecks queueLimits;
    final UserLimitCheck userLimits;
    final SchedulabilityCheck schedulability;
    final GpuKindChoiceReconciler gpuChoices;
    final GpuPodReplacer gpuPodReplacer;
    final GpuKindChooser gpuChooser;
    final ReservationAction reservations;
    final BackfillAction backfill;
    final StartTimeEstimator startTimes;
    final PastUseMessages pastUseMessages;
    final HoldLimitAction holdLimits;
    final PreemptionExecutor preemptionExecutor;
    final PreemptionAction preemption;
    final GangBinder binder;
    final RunTimeEnforcer runTimeLimits;
    final PartialGangTimeout partialGangTimeout;
    final OverbookedNodeRepair overbookingRepair;
    final ShuffleAction shuffle;
    final NodeReservationAction nodeReservations;
    final PlacementQueueingHints placementHints;
    final FreedCapacityQueueingHint freedCapacity;

    FeatureRegistry(ClusterCache cache) {
        framework = new Framework(cache);
        placer = new Placer(cache, framework);
        schedulingQueue = new SchedulingQueue(framework);
        userOrder = new UserOrder(cache, framework, schedulingQueue);
        holds = new HoldRegistry(cache, schedulingQueue);

        queueAccess = new QueueAccessCheck(cache);
        resourceQuotas = new ResourceQuotaCheck(cache, framework, schedulingQueue);
        priorityQuotas = new PriorityClassQuotas(cache);

        var holdShares = new MinResourcesFairShareLimit(cache, framework, placer);
        minResourcesHolds = new MinResourcesHolds(cache, framework, placer, holds, holdShares);
        minResourcesCheck = new MinResourcesCheck(
                cache,
                framework,
                placer,
                schedulingQueue,
                minResourcesHolds,
                holdShares,
                gang -> ReservationState.of(gang).isReserving());

        queueLimits = new QueueAndQuotaChecks(cache, framework, schedulingQueue, resourceQuotas);
        userLimits = new UserLimitCheck(cache, framework, placer, schedulingQueue);
        schedulability = new SchedulabilityCheck(cache, framework, placer, queueLimits, userLimits, minResourcesCheck);

        gpuChoices = new GpuKindChoiceReconciler(cache, framework, placer);
        gpuPodReplacer = new GpuPodReplacer(cache);
        gpuChooser = new GpuKindChooser(cache, framework, placer, schedulability, gpuChoices, gpuPodReplacer);

        var reservationIdleBudgets = new ReservationIdleBudgets();
        reservations = new ReservationAction(cache, framework, placer, schedulingQueue, holds, reservationIdleBudgets);
        backfill = new BackfillAction(cache, framework, placer, schedulingQueue, schedulability, reservations);
        startTimes = new StartTimeEstimator(cache, userOrder, placer, schedulingQueue, reservations);
        pastUseMessages = new PastUseMessages(cache, schedulingQueue, framework.queueStandings());
        holdLimits = new HoldLimitAction(
                cache,
                holds,
                reservations,
                reservationIdleBudgets,
                new IdleCapacityMeter(cache, placer, schedulingQueue, schedulability));

        preemptionExecutor = new PreemptionExecutor(cache, framework, placer, holds, gpuChoices);
        preemption = new PreemptionAction(
                cache,
                framework,
                placer,
                schedulingQueue,
                schedulability,
                reservations,
                preemptionExecutor,
                gpuChooser);

        binder = new GangBinder(cache, framework, placer, preemptionExecutor, holds);
        runTimeLimits = new RunTimeEnforcer(cache);
        partialGangTimeout = new PartialGangTimeout(framework, cache.pods());
        overbookingRepair = new OverbookedNodeRepair(cache, framework);

        shuffle = new ShuffleAction(cache, framework);
        nodeReservations = new NodeReservationAction(cache, framework);

        placementHints = new PlacementQueueingHints(cache, framework, schedulingQueue);
        freedCapacity = new FreedCapacityQueueingHint(cache, schedulingQueue, reservations.access()::mayIgnoreSome);
    }
}
