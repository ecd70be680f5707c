package io.merapi.scheduler.preemption;

import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.ClusterEvent;
import io.merapi.scheduler.cache.ClusterEventCounters;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.PodStage;
import io.merapi.scheduler.enqueue.SchedulabilityCheck;
import io.merapi.scheduler.feature.ClusterScanRateLimiter;
import io.merapi.scheduler.feature.CurrentCycle;
import io.merapi.scheduler.feature.RequeueHooks;
import io.merapi.scheduler.framework.Framework;
import io.merapi.scheduler.gpu.GpuKindChooser;
import io.merapi.scheduler.minresources.MinResourcesHolds;
import io.merapi.scheduler.placement.GangRequest;
import io.merapi.scheduler.placement.Placer;
import io.merapi.scheduler.queueing.GangQueueingState;
import io.merapi.scheduler.queueing.PendingBucket;
import io.merapi.scheduler.queueing.SchedulingQueue;
import io.merapi.scheduler.reservation.ReservationAction;
import io.merapi.scheduler.resources.ResourceVector;
import java.time.Instant;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Lets a gang that lacks capacity evict others at its turn, by priority within a queue (preempt) or by fair share
 * between queues (reclaim). It decides when a plan is worth making, and requeues the gang whenever one may
 * have become possible. {@link PreemptionAttempts} makes the plans.
 */
public final class PreemptionAction implements RequeueHooks {
    private final ClusterCache cache;
    private final Framework framework;
    private final SchedulingQueue schedulingQueue;
    private final ReservationAction reservationAction;
    private final GpuKindChooser gpuChooser;
    private final PreemptorFactory preemptors;
    private final ReclaimWaits reclaimWaits;
    private final PreemptionAttempts attempts;
    private final ClusterScanRateLimiter limiter = new ClusterScanRateLimiter();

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
        this.schedulingQueue = schedulingQueue;
        this.reservationAction = reservationAction;
        this.gpuChooser = gpuChooser;
        this.preemptors = new PreemptorFactory(cache, framework, placer, reservationAction, this::retryBy);
        this.reclaimWaits = new ReclaimWaits(cache, placer);
        this.attempts = new PreemptionAttempts(
                cache,
                framework,
                placer,
                schedulability,
                reservationAction,
                preemptionExecutor,
                gpuChooser,
                preemptors,
                reclaimWaits,
                new WaitingGangsTrial(cache, framework, placer, schedulingQueue, schedulability),
                limiter,
                this::retryBy);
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
            attempts.awaitProtections(bucket, ProtectedVictims.NONE);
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
        if (attempts.tryPreempt(bucket, cycle)) {
            return true;
        }
        LastPlan.of(bucket).pass = pass;
        return false;
    }

    private boolean hasCandidates(PendingBucket bucket, CurrentCycle cycle) {
        PreemptorKey preemptorKey = PreemptorKey.of(bucket);
        if (preemptorKey == null
                || (bucket.awaitsEnqueue()
                        ? attempts.isAnotherExpected(bucket.signature().queue(), cycle)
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

    private void retryBy(Instant time) {
        if (time.isAfter(cache.now()) && (retryAt == null || time.isBefore(retryAt))) {
            retryAt = time;
        }
    }
}
