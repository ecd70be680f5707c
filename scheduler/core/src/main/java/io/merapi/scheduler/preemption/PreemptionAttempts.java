package io.merapi.scheduler.preemption;

import static java.util.Objects.requireNonNull;

import io.merapi.scheduler.cache.Assignment;
import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.ExpectedPods;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.NodeInfo;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.enqueue.SchedulabilityCheck;
import io.merapi.scheduler.feature.ClusterScanRateLimiter;
import io.merapi.scheduler.feature.CurrentCycle;
import io.merapi.scheduler.framework.Framework;
import io.merapi.scheduler.gpu.GpuKindChooser;
import io.merapi.scheduler.placement.GangRequest;
import io.merapi.scheduler.placement.Placer;
import io.merapi.scheduler.placement.TopologyDomainFinder;
import io.merapi.scheduler.placement.UserLimit;
import io.merapi.scheduler.queueing.PendingBucket;
import io.merapi.scheduler.reservation.ReservationAction;
import io.merapi.scheduler.reservation.ReservationState;
import io.merapi.scheduler.resources.ResourceVector;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/** Makes the eviction plans for a bucket whose turn it is. It begins the first that may be carried out, or notes why none may. */
final class PreemptionAttempts {
    /** A gang that was enqueued so that it can preempt, and whose pods have yet to be created. */
    private record Expected(Gang gang, Instant until) {}

    private final ClusterCache cache;
    private final Framework framework;
    private final Placer placer;
    private final SchedulabilityCheck schedulability;
    private final ReservationAction reservationAction;
    private final PreemptionExecutor preemptionExecutor;
    private final GpuKindChooser gpuChooser;
    private final PreemptorFactory preemptors;
    private final ReclaimWaits reclaimWaits;
    private final WaitingGangsTrial waitingGangs;
    private final ClusterScanRateLimiter limiter;
    private final Consumer<Instant> retryTimes;
    private final Map<QueueInfo, Expected> expected = new HashMap<>();

    /** {@code retryTimes} is given each time at which an attempt that fails now may succeed. */
    PreemptionAttempts(
            ClusterCache cache,
            Framework framework,
            Placer placer,
            SchedulabilityCheck schedulability,
            ReservationAction reservationAction,
            PreemptionExecutor preemptionExecutor,
            GpuKindChooser gpuChooser,
            PreemptorFactory preemptors,
            ReclaimWaits reclaimWaits,
            WaitingGangsTrial waitingGangs,
            ClusterScanRateLimiter limiter,
            Consumer<Instant> retryTimes) {
        this.cache = cache;
        this.framework = framework;
        this.placer = placer;
        this.schedulability = schedulability;
        this.reservationAction = reservationAction;
        this.preemptionExecutor = preemptionExecutor;
        this.gpuChooser = gpuChooser;
        this.preemptors = preemptors;
        this.reclaimWaits = reclaimWaits;
        this.waitingGangs = waitingGangs;
        this.limiter = limiter;
        this.retryTimes = retryTimes;
    }

    /** See {@link PreemptionAction#tryPreempt}. */
    boolean tryPreempt(PendingBucket bucket, CurrentCycle cycle) {
        PreemptorKey preemptorKey = requireNonNull(PreemptorKey.of(bucket));
        GangRequest many = preemptorKey.extra() && preemptorKey.readiness() == PreemptorKey.Readiness.READY
                ? preemptors.severalExtras(bucket)
                : null;
        LastPlan.of(bucket).obstacle = "";
        LastPlan.of(bucket).wasteful = false;
        LastPlan.of(bucket).protectedVictims = ProtectedVictims.NONE;
        if ((many != null && plan(bucket, preemptors.of(bucket, many), cycle))
                || plan(bucket, preemptors.of(bucket, bucket.signature().request()), cycle)
                || switchGpus(bucket, cycle)) {
            return true;
        }
        awaitProtections(bucket, LastPlan.of(bucket).protectedVictims);
        if (LastPlan.of(bucket).wasteful) {
            LastPlan.of(bucket).obstacle = reclaimWaits.await(bucket);
        } else if (!LastPlan.of(bucket).obstacle.isEmpty()) {
            reclaimWaits.forgetIfOver(bucket);
        }
        return false;
    }

    /** Switches to other kinds of GPU, if evictions could free those. Nobody is evicted until the new pods exist. */
    private boolean switchGpus(PendingBucket bucket, CurrentCycle cycle) {
        if (requireNonNull(PreemptorKey.of(bucket)).readiness().objection() != null) {
            return false;
        }
        for (GpuKindChooser.Option option : gpuChooser.alternatives(bucket)) {
            if (preemptors.hasCandidates(option.bucket()) && couldPlan(bucket, option.bucket(), cycle)) {
                expect(bucket, cycle);
                gpuChooser.adopt(bucket, option, cycle);
                return true;
            }
        }
        return false;
    }

    private boolean couldPlan(PendingBucket bucket, PendingBucket alternative, CurrentCycle cycle) {
        try (var planner = planner(
                bucket, preemptors.of(alternative, alternative.signature().request()), cycle)) {
            if (planner.plan()) {
                return !mustWait(bucket, planner, cycle);
            }
            if (LastPlan.of(bucket).obstacle.isEmpty()) {
                LastPlan.of(bucket).obstacle = planner.protectedVictims().note();
            }
            return false;
        }
    }

    /** Prefers a plan that idles no more than it gives. If there is none, says whether the gang must wait first. */
    private boolean mustWait(PendingBucket bucket, EvictionPlanner planner, CurrentCycle cycle) {
        var avoider = new WasteAvoider(cache, framework, waitingGangs, planner);
        boolean waits = requireNonNull(PreemptorKey.of(bucket)).readiness().objection() == null
                && !avoider.avoidWaste()
                && !reclaimWaits.isOver(bucket);
        limiter.spend(avoider.scanCost(), cycle);
        LastPlan.of(bucket).wasteful |= waits;
        return waits;
    }

    private EvictionPlanner planner(PendingBucket bucket, Preemptor preemptor, CurrentCycle cycle) {
        var planner = new EvictionPlanner(
                cache, framework, placer, preemptor, reservationAction.access().bindingOn(bucket), retryTimes);
        limiter.spend(planner.scanCost() + cache.nodes().count(), cycle);
        return planner;
    }

    /**
     * Lets the gang reserve the nodes of victims whose protection will end. Otherwise jobs that start there meanwhile
     * would be protected in their turn, and it might never find all of its victims unprotected at once.
     */
    void awaitProtections(PendingBucket bucket, ProtectedVictims victims) {
        if (ReservationState.of(bucket.first()).setFutureVictims(victims.evictableAt())) {
            cache.gangs().markDirty(bucket.first());
        }
    }

    private void expect(PendingBucket bucket, CurrentCycle cycle) {
        expected.put(
                bucket.signature().queue(),
                new Expected(bucket.first(), cycle.now().plus(ExpectedPods.TIMEOUT)));
    }

    private boolean plan(PendingBucket bucket, Preemptor preemptor, CurrentCycle cycle) {
        try (var planner = planner(bucket, preemptor, cycle)) {
            if (!preemptor.request().podSets().isEmpty() && !planner.plan()) {
                planner.preemptorsBeyondShare().forEach(other -> preemptionExecutor.cutGracePeriodsFor(other, cycle));
                LastPlan.of(bucket).protectedVictims = planner.protectedVictims();
                LastPlan.of(bucket).obstacle =
                        LastPlan.of(bucket).protectedVictims.note();
                return false;
            }
            if (mustWait(bucket, planner, cycle)) {
                return false;
            }
            if (bucket.awaitsEnqueue()) {
                boolean enqueue =
                        bucket.minResources().fitsIn(preemptor.request().minResources())
                                || sufficesInSum(planner, bucket, bucket.requested());
                if (enqueue) {
                    expect(bucket, cycle);
                }
                return enqueue;
            }
            PreemptorKey preemptorKey = requireNonNull(PreemptorKey.of(bucket));
            String objection = preemptorKey.readiness().objection();
            if (!planner.evictions().isEmpty()) {
                if (objection != null) {
                    LastPlan.of(bucket).obstacle = objection;
                    return false;
                }
                // A driver alone does no work, so nobody is evicted for it unless its executors could fit too.
                if (!preemptorKey.driverMinResources().isZero()
                        && !sufficesInSum(planner, bucket, bucket.requested().max(preemptorKey.driverMinResources()))) {
                    return false;
                }
            }
            return planner.assign()
                    .map(assignments -> beginPreemption(preemptor, planner, assignments, cycle))
                    .isPresent();
        }
    }

    private boolean sufficesInSum(EvictionPlanner planner, PendingBucket bucket, ResourceVector whole) {
        return planner.sufficesInSum(
                whole, schedulability.awaitingPodsFor(bucket, whole), schedulability.nodesFor(bucket, whole));
    }

    private Gang beginPreemption(
            Preemptor preemptor, EvictionPlanner planner, List<Assignment> assignments, CurrentCycle cycle) {
        Set<NodeInfo> nodes = TopologyDomainFinder.nodesOf(assignments);
        boolean onlyCapacity = !preemptor.request().hasInterPodConstraints()
                && !UserLimit.anyApplies(preemptor.gang())
                && preemptor.reclaim().reclaimer().pathToRoot().stream()
                        .allMatch(queue -> queue.capability().isEmpty());
        preemptionExecutor.begin(
                preemptor.gang(),
                planner.evictions(),
                planner.aboutToBeFreed().stream()
                        .filter(assignment -> !onlyCapacity || nodes.contains(assignment.node()))
                        .map(assignment -> requireNonNull(assignment.pod())),
                planner.leavingBeyondShare().stream()
                        .filter(assignment -> nodes.contains(assignment.node()))
                        .map(assignment -> requireNonNull(assignment.pod())),
                cycle);
        planner.ignoredHolders().stream()
                .filter(holder -> requireNonNull(holder.hold().reservation()).assignments().stream()
                        .anyMatch(assignment -> nodes.contains(assignment.node())))
                .forEach(reservationAction::revoke);
        return preemptor.gang();
    }

    /**
     * Every gang of a backlog would count on the same victims, so a queue's gangs are enqueued for preemption one at a
     * time.
     */
    boolean isAnotherExpected(QueueInfo queue, CurrentCycle cycle) {
        Expected other = expected.get(queue);
        if (other != null
                && other.gang().facts() != null
                && other.until().isAfter(cycle.now())
                && (other.gang().pods().isEmpty()
                        || !other.gang().expectedPods().outstanding().isEmpty())) {
            retryTimes.accept(other.until());
            return true;
        }
        expected.remove(queue);
        return false;
    }
}
