package io.merapi.scheduler.nodereservation;

import io.merapi.api.nodereservation.NodeReservationTerms;
import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.ClusterEvent;
import io.merapi.scheduler.cache.ClusterEventCounters;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.NodeReservationAccess;
import io.merapi.scheduler.cache.NodeReservationCache;
import io.merapi.scheduler.facts.NodeReservationFacts;
import io.merapi.scheduler.feature.CurrentCycle;
import io.merapi.scheduler.feature.CycleStep;
import io.merapi.scheduler.framework.Framework;
import io.merapi.scheduler.queueing.GangQueueingState;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.stream.Stream;

/** Keeps each gang's access to reserved nodes up to date, and looks after the NodeReservations themselves. */
public final class NodeReservationAction implements CycleStep {
    /** The least time between two looks at the reserved nodes, unless a reservation itself has changed. */
    private static final Duration MIN_INTERVAL = Duration.ofSeconds(5);
    /** How soon to try again to evict pods that had to be left. */
    private static final Duration RETRY = Duration.ofSeconds(30);

    private final ClusterCache cache;
    private final Framework framework;
    private final NodeReservationCache reservations;
    private final NodeReservationStatusUpdater statusUpdater;
    private final ClusterEventCounters.Subscription events;
    private long seenVersion = -1;
    private Instant scannedAt = Instant.MIN;
    private boolean evictionsLeft;

    public NodeReservationAction(ClusterCache cache, Framework framework) {
        this.cache = cache;
        this.framework = framework;
        this.reservations = cache.nodeReservations();
        this.statusUpdater = new NodeReservationStatusUpdater(cache);
        this.events = cache.events().subscribe(ClusterEvent.PODS_OR_LAYOUT);
    }

    /**
     * Must run before the gang's pods are bound. Time passes between placing a gang and binding it, so nodes that it
     * holds may be closed to it by now, and then it is placed again.
     */
    public void releaseClosedNodes(Gang gang, CurrentCycle cycle) {
        NodeReservationAccess access = reservations.accessAt(gang, cycle.now());
        gang.setNodeAccess(access);
        if (!access.isOpen()
                && gang.hold().assignments().stream()
                        .flatMap(assignment ->
                                Stream.ofNullable(assignment.node().pool()))
                        .anyMatch(pool -> !access.allows(pool))) {
            gang.hold().release();
            GangQueueingState.of(gang).retryFirst();
        }
    }

    /** Must run before the gang is queued, once it is known whether its run goes on or begins afresh. */
    public void updateAccess(Gang gang, CurrentCycle cycle) {
        gang.setNodeAccess(reservations.accessAt(gang, cycle.now()));
        if (!reservations.inForce().isEmpty()) {
            reservations.nextAccessChange(gang).ifPresent(time -> cycle.isDue(time, gang));
        }
    }

    /** Returns true if anything was evicted. */
    @Override
    public boolean run(CurrentCycle cycle) {
        if (reservations.all().isEmpty()) {
            return false;
        }
        Optional.ofNullable(reservations.nextPhaseAt()).ifPresent(cycle::wakeBy);
        boolean evicted = isScanDue(cycle) && scan(cycle);
        statusUpdater.write(cycle);
        return evicted;
    }

    private boolean isScanDue(CurrentCycle cycle) {
        if (seenVersion != reservations.version()) {
            return true;
        }
        if (reservations.inForce().isEmpty() || !(events.hasNew() || evictionsLeft)) {
            return false;
        }
        Instant due = scannedAt.plus(events.hasNew() ? MIN_INTERVAL : RETRY);
        cycle.wakeBy(due);
        return !due.isAfter(cycle.now());
    }

    private boolean scan(CurrentCycle cycle) {
        seenVersion = reservations.version();
        scannedAt = cycle.now();
        events.markHandled();
        evictionsLeft = false;
        var evictor = new RemainingPodEvictor(cache, framework, cycle);
        for (NodeReservationFacts reservation : reservations.all()) {
            NodeReservationTerms terms = reservation.spec().terms();
            ReservedNodes nodes = terms == null ? ReservedNodes.NONE : ReservedNodes.of(terms, cache);
            String protection = terms != null && terms.evictsRunning() ? evictor.evict(terms, nodes) : null;
            evictionsLeft |=
                    terms != null && terms.evictsRunning() && !nodes.remaining().isEmpty();
            statusUpdater.observe(reservation, nodes, protection);
        }
        if (evictionsLeft) {
            cycle.wakeBy(scannedAt.plus(RETRY));
        }
        return evictor.evictedAny();
    }
}
