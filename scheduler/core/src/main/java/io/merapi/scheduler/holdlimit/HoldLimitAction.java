package io.merapi.scheduler.holdlimit;

import static java.util.Objects.requireNonNull;

import io.merapi.scheduler.cache.Assignment;
import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.ClusterEvent;
import io.merapi.scheduler.cache.ClusterEventCounters;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.PodDeparture;
import io.merapi.scheduler.cache.Pool;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.cache.Reservation;
import io.merapi.scheduler.feature.ClusterScanRateLimiter;
import io.merapi.scheduler.feature.CurrentCycle;
import io.merapi.scheduler.feature.RequeueHooks;
import io.merapi.scheduler.hold.CapacityHold;
import io.merapi.scheduler.hold.CapacityHold.Cause;
import io.merapi.scheduler.hold.HoldRegistry;
import io.merapi.scheduler.preemption.PendingPreemption;
import io.merapi.scheduler.preemption.PreemptionState;
import io.merapi.scheduler.reservation.PodEndTimes;
import io.merapi.scheduler.reservation.ReservationAction;
import io.merapi.scheduler.reservation.ReservationIdleBudgets;
import io.merapi.scheduler.reservation.ReservationIdleCost;
import io.merapi.scheduler.reservation.ReservationState;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Measures what holds keep idle while other gangs wait, and ends those that cost too much. Only reservations and
 * preemptors' holds can last long enough for that. A cluster that has neither pays nothing.
 */
public final class HoldLimitAction implements RequeueHooks {
    /**
     * Reservations may idle a pool for 144 minutes a day. A preemptor whose victims all leave within that time cannot
     * exceed this, so its hold is not measured.
     */
    private static final Duration MAX_UNCHECKED_WAIT = ReservationIdleBudgets.DAILY;

    private final ClusterCache cache;
    private final HoldRegistry holdRegistry;
    private final ReservationAction reservationAction;
    private final ReservationIdleBudgets budgets;
    private final IdleCapacityMeter idleMeter;
    private final Duration holdFor;
    private final ClusterScanRateLimiter limiter = new ClusterScanRateLimiter();
    private final Map<Gang, ReservationIdleCost> idleCosts = new LinkedHashMap<>();
    private final ClusterEventCounters.Subscription events;
    private Instant nextCheck = Instant.MAX;

    public HoldLimitAction(
            ClusterCache cache,
            HoldRegistry holdRegistry,
            ReservationAction reservationAction,
            ReservationIdleBudgets budgets,
            IdleCapacityMeter idleMeter) {
        this.cache = cache;
        this.events = cache.events()
                .subscribe(ClusterEvent.union(ReservationAction.EVENTS, ClusterEvent.ASSIGNMENT_RELEASED));
        this.holdRegistry = holdRegistry;
        this.reservationAction = reservationAction;
        this.budgets = budgets;
        this.idleMeter = idleMeter;
        this.holdFor = cache.config().actionSettings().reservation().holdFor();
    }

    /**
     * A reservation lasts only while pods keep ending, so each is told of the pods that have ended since the last call.
     */
    @Override
    public void beforeEvents(CurrentCycle cycle) {
        List<PodDeparture> departures = cache.assignments().takeDepartures();
        if (!departures.isEmpty()) {
            reservationAction.suspensions().departed(departures, cycle.now());
            idleCosts.forEach((gang, idleCost) -> departures.stream()
                    .filter(freesCapacityFor(gang.hold().reservation()))
                    .forEach(podDeparture -> idleCost.departed(podDeparture.since(), cycle.now())));
        }
    }

    /**
     * A test for departures that freed the reservation's main resource, in its pools or under its queue's capability.
     */
    private Predicate<PodDeparture> freesCapacityFor(@Nullable Reservation reservation) {
        if (reservation == null) {
            return _ -> false;
        }
        int resource =
                cache.resources().dominant(reservation.amount(), cache.nodes().allocatable());
        Set<Pool> pools = reservation.assignments().stream()
                .flatMap(assignment -> Stream.ofNullable(assignment.node().pool()))
                .collect(Collectors.toSet());
        List<QueueInfo> limits = reservation.queue().pathToRoot().stream()
                .filter(queue -> !queue.capability().isEmpty())
                .toList();
        return podDeparture -> podDeparture.request().get(resource) > 0
                && (pools.isEmpty()
                        ? podDeparture.queue() != null
                                && !Collections.disjoint(podDeparture.queue().pathToRoot(), limits)
                        : pools.contains(podDeparture.pool()));
    }

    /** Returns true if a hold was ended. */
    public boolean endCostlyHolds(CurrentCycle cycle) {
        if (idleCosts.isEmpty()
                && reservationAction.holders().isEmpty()
                && holdRegistry.of(Cause.EVICTION).isEmpty()) {
            return false;
        }

        if ((events.hasNew() || !nextCheck.isAfter(cycle.now())) && limiter.isAvailable(cycle)) {
            events.markHandled();
            nextCheck = Instant.MAX;
            boolean ended = limitReservations(cycle) || limitPreemptorHolds(cycle);
            limiter.spend(idleMeter.takeScanCost(), cycle);
            if (ended) {
                events.markUnhandled();
                return true;
            }
        }
        if (!nextCheck.equals(Instant.MAX)) {
            cycle.wakeBy(nextCheck);
        }
        return false;
    }

    private boolean limitReservations(CurrentCycle cycle) {
        Instant now = cycle.now();
        idleCosts.values().forEach(idleCost -> idleCost.charge(budgets, now));
        idleCosts.keySet().removeIf(gang -> gang.hold().reservation() == null);
        List<CapacityHold> reserved = List.copyOf(holdRegistry.of(Cause.RESERVATION));
        Map<Gang, Map<Pool, Double>> idle =
                idleMeter.of(reserved, () -> ReservationAction.simulateRemove(reservationAction.holders()));
        var endTimes = new PodEndTimes(cache);
        for (CapacityHold hold : reserved) {
            Gang gang = hold.gang();
            Reservation reservation = requireNonNull(gang.hold().reservation());
            ReservationIdleCost idleCost = idleCosts.computeIfAbsent(
                    gang,
                    _ -> new ReservationIdleCost(
                            requireNonNull(ReservationState.of(gang).reservation()),
                            holdFor,
                            reservationAction.suspensions().longestShortRun(now),
                            now));
            idleCost.setOwed(reservationAction.isOwed(gang));
            idleCost.setIdleFractions(idle.getOrDefault(gang, Map.of()));
            if (idleCost.costsTooMuch(reservation, endTimes, budgets, now)
                    || !holdRegistry.keep(hold.until(idleCost.end()))) {
                idleCosts.remove(gang);
                reservationAction.suspend(gang, endTimes.longRunningBefore(reservation, holdFor), cycle);
                return true;
            }
            nextCheck = Collections.min(List.of(nextCheck, idleCost.nextCheck(budgets, now), idleCost.end()));
        }
        limiter.spend(endTimes.scanCost(), cycle);
        return false;
    }

    /**
     * A victim's grace period can be of any length. If waiting would idle too much, the preemptor plans again without
     * the victims that are too slow.
     */
    private boolean limitPreemptorHolds(CurrentCycle cycle) {
        Instant slow = cycle.now().plus(MAX_UNCHECKED_WAIT);
        for (CapacityHold hold : holdRegistry.of(Cause.EVICTION)) {
            PendingPreemption preemption = PreemptionState.of(hold.gang()).pending();
            // The hold's own end is set only when the preemptor is reconciled, which may have been before the victims
            // were deleted. So the victims are asked.
            Instant end = preemption == null ? slow : preemption.lastVictimGoneBy(slow, cycle.now());
            if (preemption == null || !end.isAfter(slow)) {
                continue;
            }
            double seconds = (double) Duration.between(cycle.now(), end).toSeconds();
            if (idleMeter
                    .of(List.of(hold), () -> simulateRemove(hold.assignments()))
                    .getOrDefault(hold.gang(), Map.of())
                    .values()
                    .stream()
                    .anyMatch(fraction -> fraction * seconds > ReservationIdleBudgets.DAILY.toSeconds())) {
                preemption.stopWaitingForVictimsAfter(slow, cycle.now());
                cache.gangs().markDirty(hold.gang());
                return true;
            }
        }
        return false;
    }

    private ReservationAction.Undo simulateRemove(List<Assignment> assignments) {
        assignments.forEach(cache.assignments()::simulateRemove);
        return () -> assignments.forEach(cache.assignments()::undoRemove);
    }
}
