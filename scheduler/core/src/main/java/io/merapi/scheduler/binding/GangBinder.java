package io.merapi.scheduler.binding;

import static java.util.Objects.requireNonNull;

import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.ClusterEvent;
import io.merapi.scheduler.cache.ExpectedPods;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.GangHold;
import io.merapi.scheduler.cache.MinMemberFreshness;
import io.merapi.scheduler.cache.PodInfo;
import io.merapi.scheduler.cache.PodSetKey;
import io.merapi.scheduler.cache.PodStage;
import io.merapi.scheduler.cache.SubGroupCounts;
import io.merapi.scheduler.cache.WaitReason;
import io.merapi.scheduler.facts.PodGroupFacts;
import io.merapi.scheduler.feature.CurrentCycle;
import io.merapi.scheduler.feature.EventHandler;
import io.merapi.scheduler.feature.RequeueHooks;
import io.merapi.scheduler.framework.Framework;
import io.merapi.scheduler.gpu.GpuSwitchBackoff;
import io.merapi.scheduler.hold.CapacityHold;
import io.merapi.scheduler.hold.HoldRegistry;
import io.merapi.scheduler.placement.Placer;
import io.merapi.scheduler.plan.Effect;
import io.merapi.scheduler.preemption.PreemptionExecutor;
import io.merapi.scheduler.preemption.PreemptionState;
import io.merapi.scheduler.queueing.GangQueueingState;
import io.merapi.scheduler.runlimit.RunTimeClock;
import java.time.Duration;
import java.time.Instant;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Binds a gang's pods once its whole minimum has assignments, like kube-scheduler's Permit and Bind. It also releases
 * assignments that can no longer lead to a bind.
 */
public final class GangBinder implements RequeueHooks {
    /** The events after which a gang that has its assignments may be ready to bind. */
    private static final Set<ClusterEvent> EVENTS = ClusterEvent.union(
            ClusterEvent.LAYOUT,
            ClusterEvent.CAPACITY_FREED,
            ClusterEvent.CLAIM_CHANGED,
            ClusterEvent.RESERVED_CAPABILITY_RELEASED);

    /** A pod whose bind has failed more often than this no longer keeps its assignment between tries. */
    private static final int FAILURES_KEEPING_ASSIGNMENT = 6;

    /** How long capacity is held for the replacement of a pod that a running gang has lost. */
    private static final Duration REPLACEMENT_TIMEOUT = ExpectedPods.TIMEOUT;

    private final ClusterCache cache;
    private final Placer placer;
    private final Framework framework;
    private final PlaceholderFiller placeholderFiller;
    private final ClaimPreBinder preBinder;
    private final VgpuBindGate vgpuGate;
    private final RunTimeClock runTimeClock;
    private final PreemptionExecutor preemptionExecutor;
    private final HoldRegistry holdRegistry;

    /** The gangs whose assigned pods wait for victims to leave, for their claims or for a device plugin. */
    private final Set<Gang> waitingToBind = new LinkedHashSet<>();

    /** The gangs that have lost their assignments once in this cycle. */
    private final Set<Gang> reassignedInCycle = new HashSet<>();

    public GangBinder(
            ClusterCache cache,
            Framework framework,
            Placer placer,
            PreemptionExecutor preemptionExecutor,
            HoldRegistry holdRegistry) {
        this.holdRegistry = holdRegistry;
        this.cache = cache;
        this.framework = framework;
        this.placeholderFiller = new PlaceholderFiller(cache, placer);
        this.placer = placer;

        this.preBinder = new ClaimPreBinder(cache);
        this.vgpuGate = new VgpuBindGate(cache);
        this.runTimeClock = new RunTimeClock(cache);
        this.preemptionExecutor = preemptionExecutor;
    }

    @Override
    public List<EventHandler> eventHandlers() {
        return List.of(
                new EventHandler(EVENTS, () -> waitingToBind.forEach(cache.gangs()::markDirty)),
                vgpuGate.eventHandler());
    }

    @Override
    public void cycleEnded(CurrentCycle cycle) {
        reassignedInCycle.clear();
    }

    /** The pods that need assignments now. */
    public Map<PodSetKey, Integer> podsToPlace(Gang gang, CurrentCycle cycle) {
        return placeholderFiller.awaitsAllPods(gang, cycle) ? Map.of() : gang.pendingPodSets();
    }

    /** Binds the pods that are ready. Returns why assigned pods are not bound yet, if that is worth reporting. */
    public @Nullable WaitReason reconcile(Gang gang, CurrentCycle cycle) {
        GangHold hold = gang.hold();
        waitingToBind.remove(gang);
        BindingState.of(gang).awaitsDevicePlugin = false;
        if (placeholderFiller.awaitsAllPods(gang, cycle)) {
            waitingToBind.add(gang);
            return null;
        }
        placeholderFiller.fill(gang, cycle);
        reconcileReplacementHolds(gang);
        for (PodInfo pod : gang.pods().in(Set.of(PodStage.BACKOFF, PodStage.BACKOFF_ASSIGNED))) {
            PodInfo.WriteFailure writeFailure = requireNonNull(pod.bindFailure());
            if (pod.stage() == PodStage.BACKOFF_ASSIGNED
                    && (!gang.isPartial() || writeFailure.count() > FAILURES_KEEPING_ASSIGNMENT)) {
                hold.unassign(pod);
            }
            if (cycle.isDue(writeFailure.retryAt(), gang)) {
                hold.endBackoff(pod);
            }
        }
        WaitReason reason = null;
        if (!hold.isEmpty()
                && hasItsSubGroups(gang)
                && gang.missing(PodStage.PLACED_OR_ASSIGNED).isMet()
                && hasFreshMinMember(gang, cycle)) {
            reason = bindWhatIsReady(gang, cycle);
        }
        if (!hold.isEmpty() && !gang.unassignedMinimum().isMet()) {
            hold.release();
            reason = null;
        }
        if (gang.pods().count(PodStage.ASSIGNED) == 0) {
            preBinder.forget(gang);
        }
        VgpuBindGate.forgetUnlessWaiting(gang);
        preemptionExecutor.reconcile(gang, cycle);
        holdRegistry.keep(
                gang,
                CapacityHold.Cause.NEW_PODS,
                hold.placeholderCount() > 0 ? gang.expectedPods().deadline() : null);
        return reason;
    }

    /**
     * Whether the gang has the sub-groups that it needs to start. It unassigns the rest of a sub-group that lost a pod,
     * and all pods if too few sub-groups are left.
     */
    private static boolean hasItsSubGroups(Gang gang) {
        if (gang.topology().subGroupPolicies().isEmpty()) {
            return true;
        }
        var counts = SubGroupCounts.of(gang);
        gang.pods().in(PodStage.ASSIGNED).stream()
                .filter(pod -> counts.missingPods(pod.podSetKey().constraints().subGroup()) > 0)
                .forEach(gang.hold()::unassign);
        if (counts.hasAllRequired()
                || gang.pods().count(PodStage.PLACED) > 0
                || gang.missing(PodStage.PLACED).isMet()) {
            return true;
        }
        if (gang.expectedPods().outstanding().isEmpty()) {
            gang.hold().release();
            GangQueueingState.of(gang).retryFirst();
        }
        return false;
    }

    private static boolean hasFreshMinMember(Gang gang, CurrentCycle cycle) {
        MinMemberFreshness freshness = gang.minMemberFreshness();
        PodGroupFacts group = gang.facts();
        if (freshness.isFresh()
                || group == null
                || !gang.missing(PodStage.PLACED).isMet()) {
            return true;
        }
        if (!freshness.isBeingRead() && cycle.isDue(freshness.retryAt(), gang)) {
            cycle.add(new Effect.ReadPodGroup(group.ref(), gang.key(), freshness.startRead()));
        }
        return false;
    }

    private @Nullable WaitReason bindWhatIsReady(Gang gang, CurrentCycle cycle) {
        List<PodInfo> assigned = gang.pods().in(PodStage.ASSIGNED);
        // Per-node checks, such as volumes and spread, ran when the assignments were chosen, and that was without the
        // victims. They do not hold if a victim stays.
        boolean hasPerNodeChecks = PreemptionState.of(gang).pending() != null
                && assigned.stream().anyMatch(pod -> framework.needsPerNodeChecks(gang, pod.podSetKey()));
        if (hasPerNodeChecks && preemptionExecutor.victimsFailedToLeave(gang, cycle.now())) {
            releaseAndRetry(gang, assigned, cycle);
            return null;
        }
        List<PodInfo> clear = BindChecks.isWithinCapability(gang, assigned)
                        && !(hasPerNodeChecks && preemptionExecutor.isTooEarlyToBind(gang, assigned))
                ? assigned.stream()
                        .filter(pod -> BindChecks.isFreeNow(requireNonNull(pod.assignment()))
                                && placer.isStillFeasible(pod, gang))
                        .toList()
                : List.of();
        WaitReason reason = clear.size() < assigned.size() ? preemptionExecutor.awaitVictims(gang, cycle) : null;
        if (clear.size() < assigned.size() && reason == null) {
            releaseAndRetry(gang, assigned, cycle);
            return null;
        }
        if (reason != null && preemptionExecutor.canStartElsewhere(gang, assigned, cycle)) {
            gang.hold().release();
            return null;
        }
        // No claim is written for a gang that cannot start yet.
        if (BindChecks.mayBindWithoutTheRest(gang, clear, assigned)) {
            ClaimPreBinder.Outcome prepared = preBinder.preBind(gang, clear, cycle);
            reason = reason != null ? reason : prepared.awaited();
            if (BindChecks.mayBindWithoutTheRest(gang, prepared.ready(), assigned)) {
                WaitReason inTurn = vgpuGate.bindInTurn(gang, prepared.ready(), pod -> bind(pod, gang, cycle), cycle);
                reason = reason != null ? reason : inTurn;
            }
        }
        if (gang.pods().count(PodStage.ASSIGNED) > 0) {
            waitingToBind.add(gang);
        } else if (gang.hold().isEmpty() && !gang.isPartial() && gang.pods().count(PodStage.PLACED) > 0) {
            preemptionExecutor.end(gang, cycle);
        }
        return reason;
    }

    private void bind(PodInfo pod, Gang gang, CurrentCycle cycle) {
        String runTime = runTimeClock.podBound(gang, pod);
        String node = gang.hold().assume(pod, cycle.now());
        cycle.add(new Effect.Bind(
                pod.ref(),
                gang.key(),
                node,
                pod.boundQueue(),
                gang.name(),
                pod.user(),
                pod.facts().created(),
                vgpuGate.bindingOf(pod, cycle.now()),
                runTime));
        GpuSwitchBackoff.of(gang).podBound();
    }

    /**
     * For assignments that have become invalid since placement. The gang is placed again at once. If that happens twice
     * in a cycle, it backs off.
     */
    private void releaseAndRetry(Gang gang, List<PodInfo> assigned, CurrentCycle cycle) {
        if (!reassignedInCycle.add(gang)) {
            cache.writeFailures().backOff(assigned.getFirst(), "its node no longer suits it", cycle.now());
        }
        gang.hold().release();
        GangQueueingState.of(gang).retryFirst();
    }

    /**
     * Releases the capacity held for replacements once they and their claims exist, or after the timeout. A partial gang goes first, so
     * it then wins that capacity back.
     */
    private void reconcileReplacementHolds(Gang gang) {
        Instant since = gang.hold().lostPodAt();
        boolean awaitsClaims =
                since != null && gang.pods().waiting().keySet().stream().anyMatch(placeholderFiller::awaitsClaim);
        if (awaitsClaims) {
            waitingToBind.add(gang);
        }
        boolean needed = since != null
                && gang.isPartial()
                && (awaitsClaims
                        || !gang.missing(
                                        EnumSet.of(PodStage.WAITING, PodStage.WITH_ASSIGNMENT.toArray(PodStage[]::new)))
                                .isMet());
        if (!holdRegistry.keep(
                gang,
                CapacityHold.Cause.REPLACEMENT,
                needed ? requireNonNull(since).plus(REPLACEMENT_TIMEOUT) : null)) {
            gang.hold().releaseReplacementHolds();
        }
    }
}
