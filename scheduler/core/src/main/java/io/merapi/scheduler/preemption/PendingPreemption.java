package io.merapi.scheduler.preemption;

import static java.util.Objects.requireNonNullElse;

import io.merapi.scheduler.cache.ClusterEvent;
import io.merapi.scheduler.cache.ClusterEventCounters;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.PodInfo;
import io.merapi.scheduler.facts.podgroup.HoldAnnotation;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * A preemptor's wait for its victims to leave. Its assignments on their nodes are what kube-scheduler calls a
 * nomination.
 */
public final class PendingPreemption {
    /** The events after which the preemptor might fit in free capacity, without its victims. */
    private static final Set<ClusterEvent> CAPACITY_EVENTS = ClusterEvent.union(
            ClusterEvent.PODS_OR_LAYOUT, ClusterEvent.ASSIGNMENT_RELEASED, ClusterEvent.RESERVED_CAPABILITY_RELEASED);

    /** A pod to evict, with the message for its DisruptionTarget condition. */
    record Victim(PodInfo pod, String message) {}

    private final HoldAnnotation annotation;

    /**
     * The cache counts these as leaving. They are evicted once the hold annotation is stored on the preemptor's
     * PodGroup.
     */
    final List<Victim> unsent = new ArrayList<>();

    /** The gangs that have no pod left once the unsent victims are evicted. */
    final Set<Gang> evictedWhole = new LinkedHashSet<>();

    /** The victims, and the pods that were terminating anyway and whose capacity the preemptor needs. */
    final Set<PodInfo> awaited = new LinkedHashSet<>();

    final GracePeriodCuts gracePeriodCuts = new GracePeriodCuts();

    /** Has new events if free capacity is worth searching again. */
    final ClusterEventCounters.Subscription capacityEvents;

    Instant plannedAt;

    /** The victims' gangs that were already below their minimum when the plan was made. */
    Set<Gang> leftPartial = Set.of();

    /** The earliest time for a search of free capacity that needs a new eviction plan if it fails. */
    Instant nextCostlySearch = Instant.MIN;

    PendingPreemption(Instant since, ClusterEventCounters events) {
        this.annotation = new HoldAnnotation(HoldAnnotation.Cause.EVICTION, since, 0);
        this.plannedAt = since;
        this.capacityEvents = events.subscribe(CAPACITY_EVENTS);
    }

    /** What is written on the preemptor's PodGroup, so that the next scheduler goes on with the preemption. */
    public HoldAnnotation annotation() {
        return annotation;
    }

    /** When the last awaited pod should be gone, going by the grace periods. Never before {@code earliest}. */
    public Instant lastVictimGoneBy(Instant earliest, Instant now) {
        return awaited.stream()
                .filter(pod -> pod.assignment() != null && pod.isAboutToLeave(now) && !gracePeriodCuts.covers(pod))
                .flatMap(pod -> Stream.ofNullable(pod.stuckAt()))
                .reduce(earliest, (a, b) -> a.isAfter(b) ? a : b);
    }

    /**
     * Gives up on the pods that may stay beyond that time. The preemptor then plans again without them. A pod whose
     * grace period may be cut is still waited for, or giving up on it would protect it.
     */
    public void stopWaitingForVictimsAfter(Instant time, Instant now) {
        awaited.stream()
                .filter(pod -> requireNonNullElse(pod.stuckAt(), Instant.MIN).isAfter(time))
                .filter(pod -> !gracePeriodCuts.add(pod, now))
                .forEach(PodInfo::markTooSlowToWaitFor);
    }
}
