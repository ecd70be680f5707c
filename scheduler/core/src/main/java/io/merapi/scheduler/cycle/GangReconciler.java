package io.merapi.scheduler.cycle;

import static java.util.Objects.requireNonNull;

import io.merapi.scheduler.binding.GangBinder;
import io.merapi.scheduler.binding.PartialGangTimeout;
import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.GangMinimum;
import io.merapi.scheduler.cache.PodSetKey;
import io.merapi.scheduler.cache.Progress;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.cache.SwitchableGpuPods;
import io.merapi.scheduler.cache.WaitReason;
import io.merapi.scheduler.config.SchedulerConfig.Action;
import io.merapi.scheduler.enqueue.InqueueResources;
import io.merapi.scheduler.enqueue.PreEnqueueChecks;
import io.merapi.scheduler.enqueue.QueueLimits;
import io.merapi.scheduler.facts.PodGroupFacts;
import io.merapi.scheduler.feature.CycleState;
import io.merapi.scheduler.framework.Framework;
import io.merapi.scheduler.framework.JobOrderKey;
import io.merapi.scheduler.minresources.MinResourcesHolds;
import io.merapi.scheduler.placement.GangRequest;
import io.merapi.scheduler.placement.UnresolvableFitErrors;
import io.merapi.scheduler.preemption.PreemptionAction;
import io.merapi.scheduler.preemption.PreemptionExecutor;
import io.merapi.scheduler.queueing.PendingBucket;
import io.merapi.scheduler.queueing.SchedulingQueue;
import io.merapi.scheduler.reservation.BackfillAction;
import io.merapi.scheduler.reservation.ReservationAction;
import io.merapi.scheduler.reservation.StartTimeEstimator;
import io.merapi.scheduler.resourcequota.PriorityClassQuotas;
import io.merapi.scheduler.resourcequota.ResourceQuotaCheck;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Works out afresh, for one gang that changed, what it holds, what it waits for, and in which line. */
public final class GangReconciler {
    private final ClusterCache cache;
    private final Framework framework;
    private final SchedulingQueue schedulingQueue;
    private final UnresolvableFitErrors fitErrors;
    private final GangBinder binder;
    private final PartialGangTimeout partialGangTimeout;
    private final PreemptionExecutor preemptionExecutor;
    private final ReservationAction reservationAction;
    private final QueueLimits queueLimits;
    private final PriorityClassQuotas priorityClassQuotas;
    private final ResourceQuotaCheck resourceQuotaCheck;
    private final MinResourcesHolds minResourcesHolds;
    private final InqueueResources inqueueResources;
    private final PreemptionAction preemptionAction;
    private final BackfillAction backfillAction;
    private final StartTimeEstimator startTimes;
    private final Set<Gang> sizedByNodes = new LinkedHashSet<>();

    /** The parts that keep something about each gang. */
    record Followers(
            GangBinder seating,
            PreemptionExecutor takeovers,
            ReservationAction reservations,
            QueueLimits gates,
            ResourceQuotaCheck resourceQuotas,
            PriorityClassQuotas priorityQuotas,
            MinResourcesHolds bookings,
            PreemptionAction claims,
            BackfillAction backfill,
            StartTimeEstimator outlook) {}

    GangReconciler(ClusterCache cache, Framework framework, SchedulingQueue schedulingQueue, Followers followers) {
        this.cache = cache;
        this.framework = framework;
        this.schedulingQueue = schedulingQueue;
        this.fitErrors = new UnresolvableFitErrors(cache, framework);
        this.partialGangTimeout = new PartialGangTimeout(framework, cache.pods());
        this.binder = followers.seating();
        this.preemptionExecutor = followers.takeovers();
        this.reservationAction = followers.reservations();
        this.queueLimits = followers.gates();
        this.priorityClassQuotas = followers.priorityQuotas();
        this.resourceQuotaCheck = followers.resourceQuotas();
        this.minResourcesHolds = followers.bookings();
        this.inqueueResources = new InqueueResources(cache, framework, sizedByNodes::add);
        this.preemptionAction = followers.claims();
        this.backfillAction = followers.backfill();
        this.startTimes = followers.outlook();
    }

    /** The gangs whose share or quota depends on the size of the cluster. */
    public Set<Gang> sizedByNodes() {
        return sizedByNodes;
    }

    void reconcile(Gang gang, CycleState cycle) {
        cycle.begin(gang);
        sizedByNodes.remove(gang);
        Progress progress = gang.progress();
        PodGroupFacts group = gang.facts();
        cache.gpuChoices().ensureValidChoice(gang, cycle.now());
        resourceQuotaCheck.observePods(gang);
        WaitReason obstacle = group == null ? null : PreEnqueueChecks.checkQueue(gang, group.spec());
        obstacle = obstacle != null
                ? obstacle
                : PreEnqueueChecks.checkGpuKinds(gang, cache.gpuKinds().models());
        progress.admitted |= group != null && (gang.startedPods() > 0 || (obstacle == null && needsNoEnqueue(gang)));
        backfillAction.reconcile(gang);
        WaitReason whileAssigned = binder.reconcile(gang, cycle);
        partialGangTimeout.reconcile(gang, cycle);
        cache.gangs().updatePriority(gang);
        priorityClassQuotas.reconcile(gang);
        Map<PodSetKey, Integer> pending = binder.podsToPlace(gang, cycle);
        if (obstacle == null && !cycle.isDue(progress.restUntil, gang)) {
            obstacle = new WaitReason(
                    WaitReason.Code.GANG_RELEASED, partialGangTimeout.explanation() + "; it will be tried again");
        }
        if (group == null || obstacle != null) {
            dequeue(gang, cycle);
            boolean waits = !pending.isEmpty()
                    || (group != null && !gang.unassignedMinimum().isMet());
            progress.wait = !waits
                    ? null
                    : obstacle != null
                            ? obstacle
                            : PreEnqueueChecks.afterGrace(PreEnqueueChecks.noGroup(gang), gang, cycle);
            gang.clearQueueCharge();
            minResourcesHolds.forget(gang);
        } else {
            SwitchableGpuPods switchable = cache.gpuChoices().switchablePods(gang, pending);
            minResourcesHolds.reconcileRunning(gang, inqueueResources.toHoldOnNodes(gang, cycle));
            progress.wait = queueForNext(gang, group, pending, switchable, cycle);
            gang.chargeQueue(
                    minResourcesHolds.reconcileInqueue(gang, inqueueResources.of(gang, pending, cycle)),
                    pending,
                    switchable);
        }
        progress.wait = whileAssigned != null ? whileAssigned : progress.wait;
        PendingBucket bucket = schedulingQueue.bucketOf(gang);
        WaitReason forQuota = resourceQuotaCheck.reconcile(gang, cycle);
        progress.wait = forQuota != null && obstacle == null ? forQuota : progress.wait;
        progress.remark = bucket == null ? "" : reservationAction.messageFor(gang, bucket);
        reservationAction.trackStarvation(gang, bucket, cycle.now());

        startTimes.reconcile(gang);
    }

    private void dequeue(Gang gang, CycleState cycle) {
        schedulingQueue.remove(gang);
        reservationAction.reconcile(gang, null, cycle);
        gang.progress().owedTurn = false;
        if (gang.hold().isEmpty()) {
            preemptionExecutor.end(gang, cycle);
        }
    }

    private boolean needsNoEnqueue(Gang gang) {
        return (!framework.isEnabled(Action.ENQUEUE)
                        || (gang.minResources().isZero() && !gang.expectedPods().isVcjob()))
                && resourceQuotaCheck.requestOf(gang) == null;
    }

    /** Puts the gang in the line for what it wants next, if it can ask for anything, and returns why it waits. */
    private @Nullable WaitReason queueForNext(
            Gang gang,
            PodGroupFacts group,
            Map<PodSetKey, Integer> pending,
            SwitchableGpuPods switchable,
            CycleState cycle) {
        Progress progress = gang.progress();
        QueueInfo queue = requireNonNull(gang.queue());
        GangMinimum unassigned = gang.unassignedMinimum();
        GangMinimum next = unassigned.isMet() ? GangMinimum.ONE : unassigned;
        GangRequest request = GangRequest.of(gang, next, pending, framework);
        GangMinimum lacking = request.unmetMinimum(GangRequest.PodSet::count);
        if (progress.admitted && !lacking.isMet()) {
            dequeue(gang, cycle);
            WaitReason refusal = PreEnqueueChecks.bindFailure(gang);
            if (refusal != null
                    || unassigned.isMet()
                    || gang.isCompleted()
                    || (pending.isEmpty()
                            && gang.startedPods() >= gang.minimum().total())) {
                progress.lackingSince = null;
                return refusal;
            }
            WaitReason fitError =
                    gang.expectedPods().isVcjob() ? null : fitErrors.ofMinResources(queue, gang.minResources());
            return fitError != null && gang.pods().isEmpty()
                    ? fitError
                    : PreEnqueueChecks.afterGrace(PreEnqueueChecks.tooFewPods(gang, lacking), gang, cycle);
        }
        progress.lackingSince = null;
        reservationAction.reconcile(gang, unassigned.isMet() ? null : request, cycle);
        boolean unlikeOthers = progress.owedTurn
                || progress.isReserving()
                || !gang.topology().isNone()
                || !progress.movedOff.isEmpty()
                || (!gang.used().isZero() && request.hasInterPodConstraints());
        boolean mayChoose = !switchable.isNone()
                && lacking.isMet()
                && cycle.isDue(progress.gpusRestUntil, gang)
                && !cache.gpuChoices().isBeingReplaced(gang);
        var particulars = new PendingBucket.Particulars(
                unlikeOthers ? new PendingBucket.Sole(gang, gang.topology()) : null,
                queueLimits.countsTowardJobLimit(gang, queue),
                resourceQuotaCheck.requestOf(gang),
                preemptionAction.keyOf(gang, request, cycle),
                mayChoose ? switchable : SwitchableGpuPods.NONE,
                gang.architectures().isSingle() ? gang.architectureInUse() : null,
                minResourcesHolds.keyOf(gang, request, cycle));
        var key = new PendingBucket.Key(
                queue,
                lacking.isMet() ? request : GangRequest.NONE,
                gang.isPartial() || progress.owedTurn,
                progress.admitted ? null : gang.minResources(),
                particulars);
        double share = cache.dominantShareOf(gang.used());
        PendingBucket bucket = schedulingQueue.add(
                key,
                new JobOrderKey(
                        gang, cache.gangs().priority(gang), unassigned.isMet(), share, group.created(), gang.hints()));
        if (!gang.used().isZero()) {
            sizedByNodes.add(gang);
        }
        // A newcomer at the head of the line may outrank those that the room is held for.
        if (progress.owedTurn
                || (bucket.waitsFor(WaitReason.Code.HELD_FOR_OTHERS)
                        && bucket.first().equals(gang))) {
            schedulingQueue.activate(bucket);
        }
        return bucket.waitReason != null ? bucket.waitReason : progress.wait;
    }
}
