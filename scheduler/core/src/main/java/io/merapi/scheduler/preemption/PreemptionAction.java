package io.merapi.scheduler.preemption;

import static java.util.Objects.requireNonNull;

import io.merapi.scheduler.cache.Assignment;
import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.ClusterEvent;
import io.merapi.scheduler.cache.ClusterEventCounters;
import io.merapi.scheduler.cache.ExpectedPods;
import io.merapi.scheduler.cache.FeatureStates;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.NodeInfo;
import io.merapi.scheduler.cache.PodStage;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.enqueue.SchedulabilityCheck;
import io.merapi.scheduler.feature.ClusterScanRateLimiter;
import io.merapi.scheduler.feature.CurrentCycle;
import io.merapi.scheduler.feature.RequeueHooks;
import io.merapi.scheduler.framework.Framework;
import io.merapi.scheduler.gpu.GpuKindChooser;
import io.merapi.scheduler.minresources.MinResourcesHolds;
import io.merapi.scheduler.placement.GangRequest;
import io.merapi.scheduler.placement.Placer;
import io.merapi.scheduler.placement.TopologyDomainFinder;
import io.merapi.scheduler.placement.UserLimit;
import io.merapi.scheduler.queueing.GangQueueingState;
import io.merapi.scheduler.queueing.PendingBucket;
import io.merapi.scheduler.queueing.SchedulingQueue;
import io.merapi.scheduler.reservation.ReservationAction;
import io.merapi.scheduler.reservation.ReservationState;
import io.merapi.scheduler.resources.ResourceVector;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Lets a gang that lacks capacity evict others at its turn, by priority within a queue (preempt) or by fair share
 * between queues (reclaim). It requeues the gang whenever that may have become possible.
 */
public final class PreemptionAction implements RequeueHooks {
    /** The outcome of the last planning for a bucket. */
    private static final class LastPlan implements FeatureStates.State {
        /** The pass in which evicting was found not to help. */
        long pass = -1;

        /** For the wait reason: the setting that was in the way, or empty. */
        String obstacle = "";

        /** Whether a plan was found, and put off because it would idle more than it gives. */
        boolean wasteful;

        ProtectedVictims protectedVictims = ProtectedVictims.NONE;

        static LastPlan of(PendingBucket bucket) {
            return bucket.featureStates().get(LastPlan.class, LastPlan::new);
        }
    }

    /** A gang that was enqueued so that it can preempt, and whose pods have yet to be created. */
    private record Expected(Gang gang, Instant until) {}

    private final ClusterCache cache;
    private final Framework framework;
    private final Placer placer;
    private final SchedulingQueue schedulingQueue;
    private final SchedulabilityCheck schedulability;
    private final ReservationAction reservationAction;
    private final PreemptionExecutor preemptionExecutor;
    private final GpuKindChooser gpuChooser;
    private final PreemptorFactory preemptors;
    private final ReclaimWaits reclaimWaits;
    private final WaitingGangsTrial waitingGangs;
    private final ClusterScanRateLimiter limiter = new ClusterScanRateLimiter();

    private final Map<QueueInfo, Expected> expected = new HashMap<>();

    private @Nullable Instant retryAt;

    /**
     * In one pass each bucket is planned for at most once. The next pass begins only when all have been, so that none
     * is left out.
     */
    private long pass;

    private final ClusterEventCounters.Subscription victimEvents;
    private boolean deferred;

    public PreemptionAction(
            ClusterCache cache,
            Framework framework,
            Placer placer,
            SchedulingQueue schedulingQueue,
            SchedulabilityCheck schedulability,
            ReservationAction reservationAction,
            PreemptionExecutor preemptionExecutor,
            GpuKindChooser gpuChooser) {

        this.cache = cache;
        this.victimEvents = cache.events().subscribe(ClusterEvent.PODS_OR_LAYOUT);
        this.framework = framework;
        this.placer = placer;
        this.schedulingQueue = schedulingQueue;
        this.schedulability = schedulability;
        this.reservationAction = reservationAction;
        this.preemptionExecutor = preemptionExecutor;
        this.gpuChooser = gpuChooser;
        this.preemptors = new PreemptorFactory(cache, framework, placer, reservationAction, this::retryBy);
        this.reclaimWaits = new ReclaimWaits(cache, placer);
        this.waitingGangs = new WaitingGangsTrial(cache, framework, placer, schedulingQueue, schedulability);
    }

    /**
     * Ends the gang's {@link ReclaimWait} if it no longer waits for capacity, and returns whether it has one. A gang
     * that is out of the scheduling queue only while its pods are created, or its victims leave, keeps it.
     */
    public boolean reconcileReclaimWait(Gang gang, @Nullable PendingBucket bucket) {
        ReclaimWait wait = ReclaimWait.of(gang);
        if (wait.end() == null) {
            return false;
        }
        boolean waits = bucket == null
                ? !gang.hold().isEmpty() || !gang.expectedPods().outstanding().isEmpty()
                : bucket.waitReason() == null || bucket.waitsForCapacity();
        if (!waits || framework.preemptionRules().reclaimPlugins().isEmpty()) {
            wait.forget();
            cache.gangs().markDirty(gang);
        }
        return wait.end() != null;
    }

    public @Nullable PreemptorKey keyOf(Gang gang, GangRequest request, CurrentCycle cycle) {
        if (!framework.preemptionRules().allowsAny()
                && gang.hold().reservation() == null
                && !cache.nodeReservations().anyActiveBooking()
                && PreemptionState.of(gang).pending == null) {
            return null;
        }
        boolean extra = gang.unassignedMinimum().isMet();
        boolean hasPods = extra
                ? gang.missing(PodStage.PLACED).isMet()
                        && gang.expectedPods().outstanding().isEmpty()
                : gang.lifecycle().isEnqueued()
                        && gang.expectedPods().outstanding().isEmpty();
        boolean preemptsNever = gang.pods().waiting().values().stream()
                .anyMatch(pods -> !pods.first().facts().preemption().mayPreempt());
        PreemptorKey.Readiness withPods =
                cycle.isDue(PreemptionState.of(gang).backoff.until(), gang)
                        ? PreemptorKey.Readiness.READY
                        : PreemptorKey.Readiness.BACKING_OFF;
        return new PreemptorKey(
                preemptsNever
                        ? PreemptorKey.Readiness.PREEMPT_NEVER
                        : hasPods ? withPods : PreemptorKey.Readiness.PODS_NOT_CREATED,
                cache.gangs().priority(gang),
                extra,
                gang.annotations().revocable(),
                PreemptionState.of(gang).evictedBy(cache.layoutVersion()),
                gang.lifecycle().isEnqueued() && MinResourcesHolds.isWaitingDriver(gang, request)
                        ? gang.minResources()
                        : ResourceVector.NONE,
                ReclaimWait.of(gang).key(gang, cycle));
    }

    /** Requeues the buckets for which evicting may now help. */
    @Override
    public void requeue(CurrentCycle cycle) {
        if (!framework.preemptionRules().allowsAny()
                && reservationAction.holders().isEmpty()
                && !cache.nodeReservations().anyActiveBooking()) {
            return;
        }
        Optional.ofNullable(retryAt).ifPresent(cycle::wakeBy);
        boolean stale = victimEvents.hasNew() || (retryAt != null && !retryAt.isAfter(cycle.now()));
        if ((!stale && !deferred) || !limiter.isAvailable(cycle)) {
            return;
        }
        if (!deferred) {
            pass++;
            victimEvents.markHandled();
            retryAt = null;
        }
        deferred = false;
        limiter.spend(schedulingQueue.all().size(), cycle);
        schedulingQueue.activate(bucket -> bucket.waitsForCapacity()
                && LastPlan.of(bucket).pass != pass
                && (!LastPlan.of(bucket).obstacle.isEmpty() || hasCandidates(bucket, cycle)));
    }

    /** For the wait reason: why evicting others is no way out for the bucket, or empty. */
    public String obstacleFor(PendingBucket bucket) {
        return LastPlan.of(bucket).obstacle;
    }

    /** Whether planning evictions for the bucket is worth its cost now. */
    public boolean mayHelp(PendingBucket bucket, CurrentCycle cycle) {
        if (isResuming(bucket)) {
            return true;
        }
        if (PreemptorKey.of(bucket) == null || LastPlan.of(bucket).pass == pass) {
            return false;
        }
        if (ReclaimWait.of(bucket.first()).isOver(cycle.now()) && !mayReclaim(bucket, cycle)) {
            reclaimWaits.forgetIfOver(bucket);
        }
        if (!hasCandidates(bucket, cycle)) {
            LastPlan.of(bucket).obstacle = "";
            awaitProtections(bucket, ProtectedVictims.NONE);
            return false;
        }
        deferred |= !limiter.isAvailable(cycle);
        return limiter.isAvailable(cycle);
    }

    /**
     * Whether the gang was preempting and has lost its assignments. Its victims may be gone already, so that it has no
     * candidates, but the capacity that they leave is still its own.
     */
    private static boolean isResuming(PendingBucket bucket) {
        Gang gang = bucket.first();
        PreemptorKey preemptorKey = PreemptorKey.of(bucket);
        return GangQueueingState.of(gang).isRetriedFirst()
                && PreemptionState.of(gang).pending != null
                && preemptorKey != null
                && preemptorKey.readiness() != PreemptorKey.Readiness.PODS_NOT_CREATED;
    }

    /**
     * Returns true if the bucket's first gang has its assignments now, or is to be enqueued so that it can preempt once
     * it has pods.
     */
    public boolean tryPreempt(PendingBucket bucket, CurrentCycle cycle) {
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
        LastPlan.of(bucket).pass = pass;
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
                cache, framework, placer, preemptor, reservationAction.bindingOn(bucket), this::retryBy);
        limiter.spend(planner.scanCost() + cache.nodes().count(), cycle);
        return planner;
    }

    /**
     * Lets the gang reserve the nodes of victims whose protection will end. Otherwise jobs that start there meanwhile
     * would be protected in their turn, and it might never find all of its victims unprotected at once.
     */
    private void awaitProtections(PendingBucket bucket, ProtectedVictims victims) {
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

    private boolean hasCandidates(PendingBucket bucket, CurrentCycle cycle) {
        PreemptorKey preemptorKey = PreemptorKey.of(bucket);
        if (preemptorKey == null
                || (bucket.awaitsEnqueue()
                        ? isAnotherExpected(bucket.signature().queue(), cycle)
                        : preemptorKey.readiness() == PreemptorKey.Readiness.PODS_NOT_CREATED)) {
            return false;
        }
        return onAnyGpuKind(bucket, preemptors::hasCandidates, cycle);
    }

    private boolean mayReclaim(PendingBucket bucket, CurrentCycle cycle) {
        return onAnyGpuKind(bucket, preemptors::mayReclaim, cycle);
    }

    /** Tests the bucket as it is, and with each other kind of GPU that it could have. */
    private boolean onAnyGpuKind(PendingBucket bucket, Predicate<PendingBucket> test, CurrentCycle cycle) {
        if (preemptors.refresh()) {
            limiter.spend(cache.gangs().all().size() / 16, cycle);
        }
        return test.test(bucket)
                || gpuChooser.alternatives(bucket).stream().anyMatch(option -> test.test(option.bucket()));
    }

    /**
     * Every gang of a backlog would count on the same victims, so a queue's gangs are enqueued for preemption one at a
     * time.
     */
    private boolean isAnotherExpected(QueueInfo queue, CurrentCycle cycle) {
        Expected other = expected.get(queue);
        if (other != null
                && other.gang().facts() != null
                && other.until().isAfter(cycle.now())
                && (other.gang().pods().isEmpty()
                        || !other.gang().expectedPods().outstanding().isEmpty())) {
            retryBy(other.until());
            return true;
        }
        expected.remove(queue);
        return false;
    }

    private void retryBy(Instant time) {
        if (time.isAfter(cache.now()) && (retryAt == null || time.isBefore(retryAt))) {
            retryAt = time;
        }
    }
}
