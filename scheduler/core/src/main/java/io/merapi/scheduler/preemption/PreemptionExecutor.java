package io.merapi.scheduler.preemption;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.merapi.scheduler.cache.Assignment;
import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.GangMinimum;
import io.merapi.scheduler.cache.PodInfo;
import io.merapi.scheduler.cache.PodSetKey;
import io.merapi.scheduler.cache.PodStage;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.cache.WaitReason;
import io.merapi.scheduler.facts.podgroup.HoldAnnotation;
import io.merapi.scheduler.facts.podgroup.PodGroupStatusFacts;
import io.merapi.scheduler.feature.CurrentCycle;
import io.merapi.scheduler.feature.RequeueHooks;
import io.merapi.scheduler.framework.Framework;
import io.merapi.scheduler.gpu.GpuKindChoiceReconciler;
import io.merapi.scheduler.hold.CapacityHold;
import io.merapi.scheduler.hold.HoldRegistry;
import io.merapi.scheduler.placement.GangRequest;
import io.merapi.scheduler.placement.Placer;
import io.merapi.scheduler.queueing.GangQueueingState;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Carries out an eviction plan. First the hold annotation is written on the preemptor's PodGroup, so that a crash
 * cannot lose the plan. Then the victims are evicted, and the preemptor keeps its assignments until they have gone.
 */
public final class PreemptionExecutor implements RequeueHooks {
    private static final Duration HOLD_WRITE_TIMEOUT = Duration.ofMinutes(1);

    /** How soon to check again on victims whose grace period is not known yet. */
    private static final Duration RECHECK = Duration.ofMinutes(1);

    /** The least time between two searches for free capacity that need a new eviction plan if they fail. */
    private static final Duration COSTLY_SEARCH_INTERVAL = Duration.ofSeconds(5);

    private final ClusterCache cache;
    private final Framework framework;
    private final Placer placer;
    private final HoldRegistry holdRegistry;
    private final GpuKindChoiceReconciler gpuChoices;

    /** A preemptor moves to free capacity once in a cycle, so that it cannot go back and forth for ever. */
    private final Set<Gang> movedInCycle = new HashSet<>();

    public PreemptionExecutor(
            ClusterCache cache,
            Framework framework,
            Placer placer,
            HoldRegistry holdRegistry,
            GpuKindChoiceReconciler gpuChoices) {
        this.gpuChoices = gpuChoices;
        this.framework = framework;
        this.placer = placer;
        this.holdRegistry = holdRegistry;
        this.cache = cache;
    }

    @Override
    public void cycleEnded(CurrentCycle cycle) {
        movedInCycle.clear();
    }

    /**
     * Called when the preemptor has its assignments. {@code leaving} are the terminating pods that are also in its way,
     * and {@code beyondShare} those of them that it could have reclaimed.
     */
    void begin(
            Gang gang,
            List<EvictionPlanner.Eviction> evictions,
            Stream<PodInfo> leaving,
            Stream<PodInfo> beyondShare,
            CurrentCycle cycle) {
        PendingPreemption preemption = requireNonNullElse(
                PreemptionState.of(gang).pending, new PendingPreemption(cycle.now(), cache.events()));
        PreemptionState.of(gang).pending = preemption;
        preemption.plannedAt = cycle.now();
        leaving.forEach(preemption.awaited::add);
        beyondShare.forEach(pod -> preemption.gracePeriodCuts.add(pod, cycle.now()));
        for (EvictionPlanner.Eviction eviction : evictions) {
            String message = eviction.reason().explain(gang, eviction.gang());
            for (PodInfo pod : eviction.pods()) {
                cache.pods().markVictim(pod);
                preemption.awaited.add(pod);
                if (eviction.reason() == PreemptionReason.QUEUE_SHARE
                        || eviction.reason() == PreemptionReason.OVERRUN) {
                    preemption.gracePeriodCuts.add(pod, cycle.now());
                }
                preemption.unsent.add(new PendingPreemption.Victim(pod, message));
            }
            PreemptionState ofVictim = PreemptionState.of(eviction.gang());
            ofVictim.recordEvictedBy(gang, cache.layoutVersion());
            ofVictim.victimOf.removeIf(other -> other.unsent.isEmpty());
            ofVictim.victimOf.add(preemption);
            if (eviction.gang().pods().count(PodStage.PLACED) == 0) {
                preemption.evictedWhole.add(eviction.gang());
            }
            PreemptionState.of(gang).backoff.victimsEvicted();
        }
        preemption.leftPartial = partialVictims(preemption);
        preemption.capacityEvents.markHandled();
    }

    /**
     * Called when the gang's hold is in the way of a reclaim. A hold cannot be evicted, so a queue could otherwise keep
     * capacity beyond its share by preempting a pod of its own that never leaves.
     */
    void cutGracePeriodsFor(Gang gang, CurrentCycle cycle) {
        PendingPreemption preemption = requireNonNull(PreemptionState.of(gang).pending);
        for (PodInfo pod : preemption.awaited) {
            Assignment assignment = pod.assignment();
            if (assignment != null
                    && Objects.equals(assignment.queue(), gang.queue())
                    && !preemption.gracePeriodCuts.covers(pod)
                    && preemption.gracePeriodCuts.add(pod, cycle.now())) {
                cache.gangs().markDirty(gang);
            }
        }
    }

    /**
     * Whether a preemptor that waits for its victims should release its assignments, because all of its assigned pods
     * fit in free capacity now.
     */
    public boolean canStartElsewhere(Gang gang, List<PodInfo> assigned, CurrentCycle cycle) {
        PendingPreemption preemption = PreemptionState.of(gang).pending;
        QueueInfo queue = gang.queue();
        if (preemption == null || queue == null || !preemption.capacityEvents.hasNew()) {
            return false;
        }
        // Topology, architecture and claims count the assignments that it has now, so only releasing them and planning
        // again can tell for certain.
        boolean costly = !gang.topology().isNone()
                || gang.architectures().isSingle()
                || assigned.stream().anyMatch(PreemptionExecutor::usesClaims);
        if (costly && !cycle.isDue(preemption.nextCostlySearch, gang)) {
            return false;
        }
        preemption.capacityEvents.markHandled();
        GangMinimum missing = gang.missing(PodStage.PLACED);
        GangMinimum gangMinimum = missing.isMet() ? new GangMinimum(assigned.size(), Map.of()) : missing;
        Map<PodSetKey, Integer> pods = Stream.concat(assigned.stream(), gang.pods().in(PodStage.WAITING).stream())
                .collect(Collectors.toMap(PodInfo::podSetKey, _ -> 1, Integer::sum, LinkedHashMap::new));
        List<Assignment> assignments = gang.hold().assignments();
        assignments.forEach(cache.assignments()::simulateRemove);
        try {
            boolean moves = Stream.concat(
                                    Stream.of(pods),
                                    gpuChoices.switchablePods().withOtherKinds(gang, queue, pods).stream())
                            .map(wanted -> placer.attempt(queue, GangRequest.of(gang, gangMinimum, wanted, framework)))
                            .anyMatch(attempt -> costly ? attempt.mayFit() : attempt.fits(gang))
                    && movedInCycle.add(gang);
            preemption.nextCostlySearch =
                    moves ? cycle.now().plus(COSTLY_SEARCH_INTERVAL) : preemption.nextCostlySearch;
            return moves;
        } finally {
            assignments.forEach(cache.assignments()::undoRemove);
        }
    }

    private static Set<Gang> partialVictims(PendingPreemption preemption) {
        return preemption.unsent.stream()
                .flatMap(victim -> Stream.ofNullable(victim.pod().gang()))
                .filter(gang -> gang.isPartial() || gang.lastBoundMinimum().isGrowing())
                .collect(Collectors.toSet());
    }

    /** The wait reason while any victim is still leaving, and otherwise null. */
    public @Nullable WaitReason awaitVictims(Gang gang, CurrentCycle cycle) {
        PendingPreemption preemption = PreemptionState.of(gang).pending;
        if (preemption == null) {
            return null;
        }
        preemption.awaited.removeIf(pod -> pod.assignment() == null || !pod.isAboutToLeave(cycle.now()));
        preemption.awaited.stream()
                .map(pod -> givenUpAt(pod, cycle))
                .min(Comparator.naturalOrder())
                .ifPresent(time -> cycle.isDue(time, gang));
        return preemption.awaited.isEmpty()
                ? null
                : new WaitReason(
                        WaitReason.Code.WAITING_FOR_EVICTIONS,
                        "its room is held, and it is waiting for the pods there to leave");
    }

    public void reconcile(Gang gang, CurrentCycle cycle) {
        PendingPreemption preemption = PreemptionState.of(gang).pending;
        if (preemption == null) {
            return;
        }
        if (!preemption.unsent.isEmpty() && !gang.hold().isEmpty()) {
            if (!preemption.leftPartial.containsAll(partialVictims(preemption))) {
                // While the annotation was being written, a victim's gang came to need a pod that had been an extra.
                // Evicting it would break that gang.
                gang.hold().release();
            } else if (isWritten(gang, preemption.annotation())) {
                send(gang, preemption, cycle);
            } else if (cycle.isDue(preemption.plannedAt.plus(HOLD_WRITE_TIMEOUT), gang)) {
                gang.pods()
                        .in(PodStage.ASSIGNED)
                        .forEach(pod -> cache.writeFailures()
                                .backOff(pod, "its hold could not be written to its PodGroup", cycle.now()));
                gang.hold().release();
            }
        }
        if (gang.hold().isEmpty()) {
            reprieveUnsent(preemption, cycle);
            GangQueueingState.of(gang).retryFirst();
        } else {
            preemption.gracePeriodCuts.send(gang, preemption.awaited, cycle);
        }
        holdRegistry.keep(
                gang,
                CapacityHold.Cause.EVICTION,
                preemption.awaited.stream()
                        .map(pod -> givenUpAt(pod, cycle))
                        .max(Comparator.naturalOrder())
                        .orElse(null));
    }

    private static Instant givenUpAt(PodInfo victim, CurrentCycle cycle) {
        return requireNonNullElse(victim.stuckAt(), cycle.now().plus(RECHECK));
    }

    public void end(Gang gang, CurrentCycle cycle) {
        PendingPreemption preemption = PreemptionState.of(gang).pending;
        if (preemption != null) {
            PreemptionState.of(gang).pending = null;
            holdRegistry.release(gang, CapacityHold.Cause.EVICTION);
            reprieveUnsent(preemption, cycle);
        }
    }

    private static boolean isWritten(Gang gang, HoldAnnotation annotation) {
        PodGroupStatusFacts expected = gang.statusWrites().expected();
        return gang.facts() != null
                && annotation.equals(gang.facts().status().hold())
                && expected != null
                && annotation.equals(expected.hold());
    }

    /**
     * Another preemptor may have chosen an extra pod of a gang that this one evicts whole. That pod must go with the
     * rest, because the other eviction may come later or never.
     */
    private static void takeOverRestOfWholeGangs(PendingPreemption preemption) {
        for (Gang gang : preemption.evictedWhole) {
            for (PendingPreemption other : PreemptionState.of(gang).victimOf) {
                if (!other.equals(preemption)) {
                    List<PendingPreemption.Victim> rest = other.unsent.stream()
                            .filter(victim -> gang.equals(victim.pod().gang()))
                            .toList();
                    other.unsent.removeAll(rest);
                    preemption.unsent.addAll(rest);
                }
            }
        }
        preemption.evictedWhole.clear();
    }

    private static void send(Gang preemptor, PendingPreemption preemption, CurrentCycle cycle) {
        takeOverRestOfWholeGangs(preemption);
        preemption.unsent.stream()
                .filter(victim -> victim.pod().assignment() != null)
                .collect(Collectors.groupingBy(
                        victim -> requireNonNull(victim.pod().gang()), LinkedHashMap::new, Collectors.toList()))
                .forEach((gang, victims) -> cycle.evict(
                        gang,
                        victims.stream().map(PendingPreemption.Victim::pod).toList(),
                        victims.getFirst().message(),
                        preemptor));
        preemption.unsent.clear();
    }

    private void reprieveUnsent(PendingPreemption preemption, CurrentCycle cycle) {
        preemption.unsent.forEach(victim -> cache.pods().reprieve(victim.pod(), cycle.now()));
        preemption.unsent.clear();
        preemption.evictedWhole.clear();
        preemption.awaited.clear();
    }

    /** Whether a pod that the plan expected to leave is staying after all. */
    public boolean victimsFailedToLeave(Gang gang, Instant now) {
        PendingPreemption preemption = PreemptionState.of(gang).pending;
        return preemption != null
                && preemption.awaited.stream().anyMatch(pod -> pod.assignment() != null && !pod.isAboutToLeave(now));
    }

    /**
     * Whether binding must wait although the capacity may be there: a victim could still be reprieved, or still has its
     * volumes.
     */
    public boolean isTooEarlyToBind(Gang gang, List<PodInfo> assigned) {
        PendingPreemption preemption = PreemptionState.of(gang).pending;
        return preemption != null
                && (!preemption.unsent.isEmpty()
                        || (assigned.stream().anyMatch(PreemptionExecutor::usesClaims)
                                && preemption.awaited.stream().anyMatch(PreemptionExecutor::usesClaims)));
    }

    private static boolean usesClaims(PodInfo pod) {
        Assignment assignment = pod.assignment();
        return assignment != null && assignment.constraints().own().hasClaims();
    }
}
