package io.merapi.scheduler.decide;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.merapi.scheduler.model.CapacityHold;
import io.merapi.scheduler.model.CapacityHold.Cause;
import io.merapi.scheduler.model.Cluster;
import io.merapi.scheduler.model.Departure;
import io.merapi.scheduler.model.Gang;
import io.merapi.scheduler.model.Member;
import io.merapi.scheduler.model.Pool;
import io.merapi.scheduler.model.QueueAccount;
import io.merapi.scheduler.model.Reservation;
import io.merapi.scheduler.model.Seat;
import io.merapi.scheduler.model.Takeover;
import io.merapi.scheduler.reserving.Drain;
import io.merapi.scheduler.reserving.IdleBudgets;
import io.merapi.scheduler.reserving.Timeline;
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
 * Measures what holds keep idle while other work waits, and ends those that cost too much. Only reservations and preemptors' holds can
 * last long enough for that. A cluster that has neither pays nothing.
 */
final class HoldLimits {
    /** A preemptor whose victims all leave within this time can never idle more than a day's budget. */
    private static final Duration SLOW_EVICTION = IdleBudgets.DAILY;

    private final Cluster cluster;
    private final Holds holds;
    private final Reservations reservations;
    private final IdleBudgets budgets;
    private final Idleness idleness;
    private final Duration holdFor;
    private final Pacing pacing = new Pacing();
    private final Map<Gang, Drain> drains = new LinkedHashMap<>();
    private long checkedAt = -1;
    private Instant nextCheck = Instant.MAX;

    HoldLimits(Cluster cluster, Holds holds, Reservations reservations, IdleBudgets budgets, Idleness idleness) {
        this.cluster = cluster;
        this.holds = holds;
        this.reservations = reservations;
        this.budgets = budgets;
        this.idleness = idleness;
        this.holdFor = cluster.config().settings().reserving().holdFor();
    }

    /** Tells the reservations of the pods that have left. */
    void followDepartures(Round round) {
        List<Departure> departures = cluster.seats().takeDepartures();
        if (!departures.isEmpty()) {
            reservations.suspensions().departed(departures, round.now());
            drains.forEach((gang, drain) -> departures.stream()
                    .filter(makesRoom(gang.hold().reservation()))
                    .forEach(departure -> drain.departed(departure.since(), round.now())));
        }
    }

    /** Whether a pod left some of what the reservation is about, to it or to the work that waits beside it. */
    private Predicate<Departure> makesRoom(@Nullable Reservation reservation) {
        if (reservation == null) {
            return _ -> false;
        }
        int resource = cluster.resources()
                .dominant(reservation.amount(), cluster.nodes().allocatable());
        Set<Pool> pools = reservation.seats().stream()
                .flatMap(seat -> Stream.ofNullable(seat.node().pool()))
                .collect(Collectors.toSet());
        List<QueueAccount> limits = reservation.queue().lineage().stream()
                .filter(queue -> !queue.capability().isEmpty())
                .toList();
        return departure -> departure.request().get(resource) > 0
                && (pools.isEmpty()
                        ? departure.queue() != null
                                && !Collections.disjoint(departure.queue().lineage(), limits)
                        : pools.contains(departure.pool()));
    }

    /** Whether a hold was ended. */
    boolean enforce(Round round) {
        if (drains.isEmpty()
                && reservations.holders().isEmpty()
                && holds.of(Cause.EVICTION).isEmpty()) {
            return false;
        }
        long version = cluster.movements() + cluster.seats().releases() + reservations.changes();
        if ((version != checkedAt || !nextCheck.isAfter(round.now())) && pacing.isOpen(round)) {
            checkedAt = version;
            nextCheck = Instant.MAX;
            boolean ended = limitReservations(round) || limitEvictions(round);
            pacing.spend(idleness.takeWork(), round);
            if (ended) {
                checkedAt = -1;
                return true;
            }
        }
        if (!nextCheck.equals(Instant.MAX)) {
            round.wakeBy(nextCheck);
        }
        return false;
    }

    private boolean limitReservations(Round round) {
        Instant now = round.now();
        drains.values().forEach(drain -> drain.charge(budgets, now));
        drains.keySet().removeIf(gang -> gang.hold().reservation() == null);
        List<CapacityHold> reserved = List.copyOf(holds.of(Cause.RESERVATION));
        Map<Gang, Map<Pool, Double>> idle = idleness.of(reserved, () -> Reservations.setAside(reservations.holders()));
        var timeline = new Timeline(cluster);
        for (CapacityHold hold : reserved) {
            Gang gang = hold.gang();
            Reservation reservation = requireNonNull(gang.hold().reservation());
            Drain drain = drains.computeIfAbsent(
                    gang,
                    _ -> new Drain(
                            requireNonNull(gang.progress().reserving),
                            holdFor,
                            reservations.suspensions().usualRun(now),
                            now));
            drain.idles(idle.getOrDefault(gang, Map.of()));
            if (drain.costsTooMuch(reservation, timeline, budgets, now) || !holds.keep(hold.until(drain.end()))) {
                drains.remove(gang);
                reservations.suspend(gang, timeline.longRunningBefore(reservation, holdFor), round);
                return true;
            }
            nextCheck = Collections.min(List.of(nextCheck, drain.nextCheck(budgets, now), drain.end()));
        }
        pacing.spend(timeline.work(), round);
        return false;
    }

    /** A grace period can be of any length. The preemptor plans again without the victims that are too slow. */
    private boolean limitEvictions(Round round) {
        Instant slow = round.now().plus(SLOW_EVICTION);
        for (CapacityHold hold : holds.of(Cause.EVICTION)) {
            Takeover takeover = hold.gang().progress().takeover;
            // The hold's own end is stated only as the preemptor is reviewed, and may be older than the victims'
            // deletion.
            Instant end = takeover == null
                    ? slow
                    : takeover.awaited.stream()
                            .filter(pod -> pod.seat() != null && pod.isAboutToLeave(round.now()))
                            .flatMap(pod -> Stream.ofNullable(pod.stuckAt()))
                            .reduce(slow, (a, b) -> a.isAfter(b) ? a : b);
            if (takeover == null || !end.isAfter(slow)) {
                continue;
            }
            double seconds = (double) Duration.between(round.now(), end).toSeconds();
            if (idleness
                    .of(List.of(hold), () -> lift(hold.seats()))
                    .getOrDefault(hold.gang(), Map.of())
                    .values()
                    .stream()
                    .anyMatch(fraction -> fraction * seconds > IdleBudgets.DAILY.toSeconds())) {
                takeover.awaited.stream()
                        .filter(pod ->
                                requireNonNullElse(pod.stuckAt(), Instant.MIN).isAfter(slow))
                        .forEach(Member::stopWaitingFor);
                cluster.gangs().touch(hold.gang());
                return true;
            }
        }
        return false;
    }

    private Reservations.Aside lift(List<Seat> seats) {
        seats.forEach(cluster.seats()::lift);
        return () -> seats.forEach(cluster.seats()::restore);
    }
}
