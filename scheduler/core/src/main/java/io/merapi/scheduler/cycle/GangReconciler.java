package io.merapi.scheduler.cycle;

import static java.util.Objects.requireNonNull;

import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.ClusterEvent;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.GangMinimum;
import io.merapi.scheduler.cache.PodSetKey;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.cache.QueueUsage;
import io.merapi.scheduler.cache.SwitchableGpuPods;
import io.merapi.scheduler.cache.WaitReason;
import io.merapi.scheduler.config.SchedulerConfig;
import io.merapi.scheduler.enqueue.IncompleteGangTimer;
import io.merapi.scheduler.enqueue.InqueueResources;
import io.merapi.scheduler.enqueue.PreEnqueueChecks;
import io.merapi.scheduler.facts.PodGroupFacts;
import io.merapi.scheduler.facts.podgroup.GangTopology;
import io.merapi.scheduler.feature.CurrentCycle;
import io.merapi.scheduler.feature.EventHandler;
import io.merapi.scheduler.feature.RequeueHooks;
import io.merapi.scheduler.framework.JobOrderKey;
import io.merapi.scheduler.gpu.GpuVendorLimits;
import io.merapi.scheduler.placement.GangRequest;
import io.merapi.scheduler.placement.UnresolvableFitExplainer;
import io.merapi.scheduler.queueing.GangQueueingState;
import io.merapi.scheduler.queueing.PendingBucket;
import io.merapi.scheduler.queueing.SchedulingQueue;
import io.merapi.scheduler.queueing.SchedulingSignature;
import io.merapi.scheduler.queueing.UserRank;
import io.merapi.scheduler.reservation.ReservationState;
import io.merapi.scheduler.resources.ResourceVector;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Brings every feature up to date with one gang that has changed. It binds the pods that are ready, charges the gang's
 * queue, puts the gang in the bucket for what it needs next, and finds its wait reason. Like a controller's reconciler,
 * it looks only at present state.
 */
final class GangReconciler implements RequeueHooks {
    /** Puts a gang in a bucket of its own, because its placement depends on its own pods, topology or reservation. */
    private record Unique(Gang gang, GangTopology topology) implements SchedulingSignature.Part {}

    /** For a gang that must stay on one CPU architecture: the one that it is on, or empty. */
    private record SingleArchitecture(String inUse) implements SchedulingSignature.Part {}

    private final ClusterCache cache;
    private final FeatureRegistry features;
    private final SchedulingQueue schedulingQueue;
    private final UnresolvableFitExplainer fitErrors;
    private final InqueueResources inqueueResources;
    private final DemandFilter demand;

    /** The gangs whose dominant share, inqueue resources or GPU vendors depend on the size of the cluster. */
    private final Set<Gang> dependOnLayout = new LinkedHashSet<>();

    GangReconciler(ClusterCache cache, FeatureRegistry features) {
        this.cache = cache;
        this.features = features;
        this.schedulingQueue = features.schedulingQueue;
        this.fitErrors = new UnresolvableFitExplainer(cache, features.framework);
        this.inqueueResources = new InqueueResources(cache, features.framework, dependOnLayout::add);
        this.demand = new DemandFilter(cache, features.placer, fitErrors, dependOnLayout::add);
    }

    @Override
    public List<EventHandler> eventHandlers() {
        return List.of(new EventHandler(ClusterEvent.LAYOUT, () -> dependOnLayout.forEach(cache.gangs()::markDirty)));
    }

    void reconcile(Gang gang, CurrentCycle cycle) {
        cycle.begin(gang);
        dependOnLayout.remove(gang);
        PodGroupFacts group = gang.facts();
        GangQueueingState state = GangQueueingState.of(gang);

        // 1. May the gang compete at all?
        features.gpuChoices.ensureValidChoice(gang);
        features.gpuPodReplacer.reconcile(gang);
        if (GpuVendorLimits.dependsOnLayout(gang)) {
            dependOnLayout.add(gang);
        }
        features.resourceQuotas.observePods(gang);
        WaitReason byPolicy = features.queueAccess.reconcile(gang);
        WaitReason blocked = group == null ? null : PreEnqueueChecks.checkQueue(gang, group.spec());
        blocked = blocked != null ? blocked : byPolicy;
        blocked = blocked != null ? blocked : features.gpuChoices.vendors().checkVendor(gang);
        blocked = blocked != null
                ? blocked
                : PreEnqueueChecks.checkGpuKinds(gang, cache.gpuKinds().models());
        if (group != null && (gang.startedPods() > 0 || (blocked == null && needsNoEnqueue(gang)))) {
            gang.lifecycle().markEnqueued();
        }

        // 2. Bind what is ready, and release what is held without cause.
        features.runTimeLimits.reconcile(gang, cycle);
        features.nodeReservations.releaseClosedNodes(gang, cycle);
        features.backfill.reconcile(gang);
        WaitReason whileAssigned = features.binder.reconcile(gang, cycle);
        features.partialGangTimeout.reconcile(gang, cycle);
        // The first call kept a gang that is over its limit from being bound. This one starts or stops its clock.
        WaitReason overTimeLimit = features.runTimeLimits.reconcile(gang, cycle);
        blocked = overTimeLimit != null ? overTimeLimit : blocked;

        // 3. Its priority depends on whether it runs, which step 2 may have changed.
        cache.gangs().updatePriority(gang);
        features.priorityQuotas.reconcile(gang);

        // 4. Queue it for the pods that still need nodes, and charge its queue.
        features.nodeReservations.updateAccess(gang, cycle);
        Map<PodSetKey, Integer> pending = features.binder.podsToPlace(gang, cycle);
        blocked = blocked != null ? blocked : features.partialGangTimeout.backoff(gang, cycle);
        if (group == null || blocked != null) {
            dequeue(gang, cycle);
            boolean waits = !pending.isEmpty()
                    || (group != null && !gang.unassignedMinimum().isMet());
            state.setWaitReason(
                    !waits
                            ? null
                            : blocked != null
                                    ? blocked
                                    : PreEnqueueChecks.afterGrace(PreEnqueueChecks.noGroup(gang), gang, cycle));
            gang.queueCharge().clear();
            features.minResourcesHolds.forget(gang);
            features.userLimits.reconcile(gang, QueueUsage.ZERO);
        } else {
            SwitchableGpuPods switchable = gang.expectedPods().isVcjob()
                    ? features.gpuChoices.switchablePods().find(gang, pending)
                    : features.gpuPodReplacer.switchablePods(gang);
            features.minResourcesHolds.reconcileRunning(gang, inqueueResources.toHoldOnNodes(gang, cycle));
            state.setWaitReason(queueForNextPods(gang, group, pending, switchable, cycle));
            chargeQueue(gang, pending, switchable, cycle);
        }

        // 5. These wait reasons are more specific than the bucket's, so they replace it.
        if (whileAssigned != null) {
            state.setWaitReason(whileAssigned);
        }
        WaitReason forQuota = features.resourceQuotas.reconcile(gang, cycle);
        if (forQuota != null && blocked == null) {
            state.setWaitReason(forQuota);
        }

        // 6. Note how long it has waited.
        PendingBucket bucket = schedulingQueue.bucketOf(gang);
        features.reservations
                .starving()
                .track(gang, bucket, features.preemption.reconcileReclaimWait(gang, bucket), cycle.now());
        features.startTimes.reconcile(gang);
        features.pastUseMessages.reconcile(gang);

        // 7. What it has been given counts against its user from the next turn on.
        features.userOrder.reconcile(gang);
    }

    /** A gang that waits for its own user holds nothing. */
    private void chargeQueue(
            Gang gang, Map<PodSetKey, Integer> pending, SwitchableGpuPods switchable, CurrentCycle cycle) {
        WaitReason reason = GangQueueingState.of(gang).waitReason();
        QueueUsage inqueue = inqueueResources.of(gang, pending, cycle);
        if (reason != null && reason.code().isForUser()) {
            features.minResourcesHolds.forget(gang);
            inqueue = QueueUsage.ofInqueue(ResourceVector.NONE, ResourceVector.NONE, inqueue.elastic());
        } else {
            inqueue = features.minResourcesHolds.reconcileInqueue(gang, inqueue);
        }
        gang.queueCharge()
                .replace(inqueue, demand.counts(gang, schedulingQueue.bucketOf(gang)) ? pending : Map.of(), switchable);
        features.userLimits.reconcile(gang, inqueue);
    }

    private void dequeue(Gang gang, CurrentCycle cycle) {
        schedulingQueue.remove(gang);
        features.reservations.reconcile(gang, null, cycle);
        GangQueueingState.of(gang).clearRetryFirst();
        if (gang.hold().isEmpty()) {
            features.preemptionExecutor.end(gang, cycle);
        }
    }

    private boolean needsNoEnqueue(Gang gang) {
        return (!features.framework.isEnabled(SchedulerConfig.Action.ENQUEUE)
                        || (gang.minResources().isZero() && !gang.expectedPods().isVcjob()))
                && features.resourceQuotas.requestOf(gang) == null;
    }

    /** Queues the gang for the rest of its minimum, or for one more pod once it has that. Returns why it waits. */
    private @Nullable WaitReason queueForNextPods(
            Gang gang,
            PodGroupFacts group,
            Map<PodSetKey, Integer> pending,
            SwitchableGpuPods switchable,
            CurrentCycle cycle) {
        GangMinimum unassigned = gang.unassignedMinimum();
        GangRequest request =
                GangRequest.of(gang, unassigned.isMet() ? GangMinimum.ONE : unassigned, pending, features.framework);
        GangMinimum missingPods = request.unmetMinimum(GangRequest.PodSet::count);
        if (gang.lifecycle().isEnqueued() && !missingPods.isMet()) {
            dequeue(gang, cycle);
            return explainMissingPods(gang, unassigned, missingPods, pending, cycle);
        }
        IncompleteGangTimer.of(gang).stop();
        features.reservations.reconcile(gang, unassigned.isMet() ? null : request, cycle);
        UserRank user = features.userOrder.rankOf(gang, request);
        PendingBucket bucket = schedulingQueue.add(
                signature(gang, user, request, missingPods.isMet(), switchable, cycle),
                new JobOrderKey(
                        gang,
                        user,
                        cache.gangs().priority(gang),
                        unassigned.isMet(),
                        cache.dominantShareOf(gang.used()),
                        group.created(),
                        gang.annotations()));
        if (!gang.used().isZero()) {
            dependOnLayout.add(gang);
        }
        GangQueueingState state = GangQueueingState.of(gang);
        // A new first gang may have a higher priority than the groups that the capacity is held for.
        if (state.isRetriedFirst()
                || (bucket.waitsFor(WaitReason.Code.HELD_FOR_OTHERS)
                        && bucket.first().equals(gang))) {
            schedulingQueue.activate(bucket);
        }
        return bucket.waitReason() != null ? bucket.waitReason() : state.waitReason();
    }

    /** For an enqueued gang that has too few pods to ask for nodes. Null if it needs no more. */
    private @Nullable WaitReason explainMissingPods(
            Gang gang,
            GangMinimum unassigned,
            GangMinimum missingPods,
            Map<PodSetKey, Integer> pending,
            CurrentCycle cycle) {
        WaitReason bindFailure = PreEnqueueChecks.bindFailure(gang);
        if (bindFailure != null
                || unassigned.isMet()
                || gang.isCompleted()
                || (pending.isEmpty() && gang.startedPods() >= gang.minimum().total())) {
            IncompleteGangTimer.of(gang).stop();
            return bindFailure;
        }
        WaitReason fitError = gang.expectedPods().isVcjob()
                ? null
                : fitErrors.ofMinResources(requireNonNull(gang.queue()), gang.minResources());
        return fitError != null && gang.pods().isEmpty()
                ? fitError
                : PreEnqueueChecks.afterGrace(PreEnqueueChecks.tooFewPods(gang, missingPods), gang, cycle);
    }

    /**
     * A feature whose answer differs between gangs with equal pods must add a part here, or one gang's answer would
     * stand for all.
     */
    private SchedulingSignature signature(
            Gang gang,
            UserRank user,
            GangRequest request,
            boolean podsKnown,
            SwitchableGpuPods switchable,
            CurrentCycle cycle) {
        QueueInfo queue = requireNonNull(gang.queue());
        boolean retriedFirst = GangQueueingState.of(gang).isRetriedFirst();
        boolean unique = retriedFirst
                || ReservationState.of(gang).isReserving()
                || !gang.topology().isNone()
                || !gang.movedOffNodes().isEmpty()
                || (!gang.used().isZero() && request.hasInterPodConstraints());
        boolean maySwitchGpus = !switchable.isNone() && podsKnown && features.gpuChoices.maySwitchNow(gang, cycle);
        List<SchedulingSignature.Part> parts = new ArrayList<>(2);
        addIfAny(parts, user.equals(UserRank.NONE) ? null : user);
        addIfAny(parts, unique ? new Unique(gang, gang.topology()) : null);
        addIfAny(parts, gang.architectures().isSingle() ? new SingleArchitecture(gang.architectureInUse()) : null);
        addIfAny(parts, features.gpuChoices.vendors().keyOf(gang, request));
        addIfAny(parts, features.queueLimits.keyOf(gang, queue));
        addIfAny(parts, features.userLimits.keyOf(gang));
        addIfAny(parts, features.gpuPodReplacer.keyOf(gang));
        addIfAny(parts, features.resourceQuotas.requestOf(gang));
        addIfAny(parts, features.preemption.keyOf(gang, request, cycle));
        addIfAny(parts, features.minResourcesHolds.keyOf(gang, request, cycle));
        return new SchedulingSignature(
                queue,
                podsKnown ? request : GangRequest.NONE.with(request.access()),
                gang.isPartial() || retriedFirst,
                gang.lifecycle().isEnqueued() ? null : gang.minResources(),
                maySwitchGpus ? switchable : SwitchableGpuPods.NONE,
                parts);
    }

    private static void addIfAny(List<SchedulingSignature.Part> parts, SchedulingSignature.@Nullable Part part) {
        if (part != null) {
            parts.add(part);
        }
    }
}
