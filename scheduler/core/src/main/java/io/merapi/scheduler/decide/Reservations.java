package io.merapi.scheduler.decide;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.merapi.scheduler.config.ActionSettings;
import io.merapi.scheduler.decide.Holders.Terms;
import io.merapi.scheduler.facts.HoldNote;
import io.merapi.scheduler.model.Cluster;
import io.merapi.scheduler.model.Gang;
import io.merapi.scheduler.model.Pool;
import io.merapi.scheduler.model.Progress;
import io.merapi.scheduler.model.QueueAccount;
import io.merapi.scheduler.model.Reservation;
import io.merapi.scheduler.model.Wait;
import io.merapi.scheduler.placement.Need;
import io.merapi.scheduler.placement.Placer;
import io.merapi.scheduler.plugins.Policy;
import io.merapi.scheduler.reserving.IdleBudgets;
import io.merapi.scheduler.reserving.ReservationPlanner;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Reserves room for gangs that have waited too long. A queue has one reservation at a time on any pool, and queues take turns. A
 * holder keeps its place in the order for all other room, so an old backlog cannot take the cluster from other queues.
 */
final class Reservations {
    private static final int MOST_CONSIDERED = 200;
    private static final Duration RETRY = Duration.ofMinutes(1);

    /** Puts back what was set aside. */
    interface Aside extends AutoCloseable {
        @Override
        void close();
    }

    private final Cluster cluster;

    private final Placer placer;
    private final Lines lines;
    private final ActionSettings.Reserving settings;
    private final Remarks remarks;
    private final Overdue overdue;
    private final Pacing pacing = new Pacing();

    private final Suspensions suspensions = new Suspensions();
    private final Holders holders;
    private final Postponements postponements;
    private final Map<Line, Instant> failed = new HashMap<>();

    private long changes;
    private long consideredAt = -1;

    Reservations(Cluster cluster, Policy policy, Placer placer, Lines lines, Holds holds, IdleBudgets budgets) {
        this.holders = new Holders(placer, holds);
        this.postponements = new Postponements(cluster.gangs(), budgets);
        this.cluster = cluster;
        this.overdue = new Overdue(cluster.gangs(), policy);
        this.placer = placer;
        this.lines = lines;
        this.settings = policy.config().settings().reserving();
        this.remarks = new Remarks(cluster.gangs(), lines, postponements);
    }

    List<Gang> holders() {
        return holders.all();
    }

    /** Rises whenever a reservation is made or ends. */
    long changes() {
        return changes;
    }

    Suspensions suspensions() {
        return suspensions;
    }

    /** Ends a reservation that has lost its cause. {@code need} is null unless the gang is in line for its minimum. */
    void follow(Gang gang, @Nullable Need need, Round round) {
        Progress progress = gang.progress();
        HoldNote note = progress.reserving;
        Reservation reservation = gang.hold().reservation();
        Terms terms = holders.get(gang);
        Line line = lines.of(gang);
        Wait wait = line == null ? null : line.wait;
        if (note == null || need == null || settings.limit() == 0) {
            // A group that is deleted takes its note with it.
            if (note != null || terms != null) {
                drop(gang);
            }
            progress.reserving = null;
            suspensions.remove(gang);
        } else if (note.suspended()) {
            suspensions.follow(gang, need, round.now());
        } else if (reservation != null
                && wait != null
                && (!wait.reason().isForRoom() || wait.reason() == Wait.Reason.HELD_FOR_OTHERS)) {
            drop(gang);
            lose(gang, round);
        } else if (reservation == null
                || terms == null
                || (!need.equals(terms.need()) && gang.forecast().outstanding().isEmpty())
                || (reservation.seats().isEmpty()
                        && wait != null
                        && wait.reason() != Wait.Reason.QUEUE_AT_CAPABILITY)) {
            drop(gang);
            progress.owedTurn = true;
        }
    }

    /** A gang whose reservation has ever been suspended keeps that record, or it could never come to count as starving. */
    private void lose(Gang gang, Round round) {
        HoldNote note = requireNonNull(gang.progress().reserving);
        gang.progress().reserving = note.longRunningBefore() == null ? null : note.withSuspended(true);
        if (gang.progress().reserving != null) {
            suspensions.tried(gang, !holders.olderThan(gang).isEmpty(), round.now());
        }
    }

    /** Gives the room back, until the gang can do without the pods that were bound before that time. */
    void suspend(Gang gang, Instant longRunningBefore, Round round) {
        drop(gang);
        gang.progress().reserving = requireNonNull(gang.progress().reserving).lapse(longRunningBefore);
        suspensions.add(gang, round.now());
        Optional.ofNullable(lines.of(gang)).ifPresent(line -> postponements.postpones(gang, line, round.now()));
        cluster.gangs().touch(gang);
    }

    /** Gives a turn to the oldest suspended reservation that is worth a try. It goes before others take the room that was just freed. */
    boolean resume(Round round) {
        changes += postponements.expire(round) ? 1 : 0;
        for (Gang gang : Holders.oldestFirst(suspensions.due(cluster.layout(), round))) {
            Line line = lines.of(gang);
            if (line != null
                    && line.waitsForRoom()
                    && !postponements.postpones(gang, line, round.now())
                    && pacing.isOpen(round)) {
                pacing.spend(cluster.nodes().count(), round);
                suspensions.remove(gang);
                gang.progress().reserving =
                        requireNonNull(gang.progress().reserving).withSuspended(false);
                cluster.gangs().touch(gang);
                return true;
            }
        }
        return postponements.takeTouched();
    }

    /** A gang that was placed at its first turn is never tracked, and so costs nothing here. */
    void track(Gang gang, @Nullable Line line, Instant now) {
        if (!overdue.follow(gang, line != null && line.waitsForRoom() && settings.limit() > 0, now)) {
            postponements.forget(gang);
        }
    }

    /** Another gang has a better right to some of the room. The holder is the first to choose again. */
    void revoke(Gang holder) {
        holders.remove(holder);
        cluster.gangs().touch(holder);
    }

    /**
     * For a gang whose reservation was lost, and that has had its turn. It keeps its age, so younger reservations give way to it and
     * never the reverse. That is what makes renewals come to an end.
     */
    void renew(Line line, Round round) {
        Gang gang = line.first();
        if (!gang.progress().isReserving() || gang.hold().reservation() != null) {
            return;
        }
        List<Gang> older = holders.olderThan(gang);
        List<Gang> younger =
                holders().stream().filter(holder -> !older.contains(holder)).toList();
        if (!line.waitsForRoom()
                || older.size() >= settings.limit()
                || holders.rivalsInQueue(line).anyMatch(older::contains)
                || !(reserve(gang, line, List.of(), round)
                        || (!younger.isEmpty() && reserve(gang, line, younger, round)))) {
            lose(gang, round);
            return;
        }
        for (Gang holder : younger.reversed()) {
            if (holders.size() > settings.limit()
                    || holders.rivalsInQueue(line).anyMatch(holder::equals)
                    || holders.overlap(gang, holder)) {
                revoke(holder);
            }
        }
    }

    /** Makes the reservations that are due. {@code admit} is for groups whose pods are not known. True if any gang was touched. */
    boolean grant(Round round, Predicate<Gang> admit) {
        changes += overdue.advance(round) ? 1 : 0;

        List<QueueAccount> queues = overdue.queues();
        if (consideredAt == changes + cluster.movements() || (!queues.isEmpty() && !pacing.isOpen(round))) {
            return false;
        }
        consideredAt = changes + cluster.movements();
        failed.values().removeIf(retryAt -> !retryAt.isAfter(round.now()));
        Set<Pool> awaited = new HashSet<>();
        for (QueueAccount queue : queues) {
            for (Gang gang : overdue.in(queue)
                    .filter(each -> each.progress().reserving == null)
                    .limit(MOST_CONSIDERED)
                    .toList()) {
                Line line = lines.of(gang);
                if (line != null
                        && !round.wasGranted(gang)
                        && isEligible(line, awaited)
                        && serve(gang, line, awaited, round, admit)) {
                    overdue.served(queue);
                    if (gang.progress().isReserving()) {
                        round.granted(gang);
                    }
                    changes++;
                    return true;
                }
            }
        }
        boolean announced = remarks.announce(holders());
        return postponements.takeTouched() || announced;
    }

    private boolean isEligible(Line line, Set<Pool> awaited) {
        return holders.size() < settings.limit()
                && line.waitsForRoom()
                && Collections.disjoint(awaited, line.pools)
                && holders.rivalsInQueue(line).findAny().isEmpty();
    }

    private boolean serve(Gang gang, Line line, Set<Pool> awaited, Round round, Predicate<Gang> admit) {
        if (!gang.forecast().exists()
                && !line.minResources().fitsIn(line.key.need().least())) {
            return admit.test(gang);
        }
        if (postponements.postpones(gang, line, round.now())) {
            return false;
        }
        if (!failed.containsKey(line)
                && (reserve(gang, line, List.of(), round) || (line.awaitsAdmission() && admit.test(gang)))) {
            return true;
        }
        failed.putIfAbsent(line, round.now().plus(RETRY));
        // Other reservations may be what leaves it too little. If newer ones went ahead, its turn would never come.
        if (holders.rivals(line).findAny().isPresent()) {
            awaited.addAll(line.pools);
        }
        return false;
    }

    private boolean reserve(Gang gang, Line line, List<Gang> unheeded, Round round) {
        Progress progress = gang.progress();
        HoldNote note =
                requireNonNullElse(progress.reserving, new HoldNote(HoldNote.Cause.RESERVATION, round.now(), 0));
        var planner = new ReservationPlanner(
                cluster, placer, gang, line.key.need(), requireNonNullElse(note.longRunningBefore(), Instant.MIN));
        pacing.spend(planner.work(), round);
        Reservation reservation;
        try (var _ = setAside(unheeded)) {
            reservation = planner.reserve(line.waitsFor(Wait.Reason.QUEUE_AT_CAPABILITY));
        }
        if (reservation != null) {
            gang.hold().setReservation(reservation);
            progress.reserving = note;
            holders.add(
                    gang, new Terms(line.key.need(), line.pools), round.now().plus(settings.holdFor()));
            cluster.gangs().touch(gang);
            changes++;
        }
        return reservation != null;
    }

    private void drop(Gang gang) {
        if (gang.hold().reservation() != null || holders.get(gang) != null) {
            suspensions.reservationEnded();
            failed.clear();
            changes++;
        }
        gang.hold().setReservation(null);
        holders.remove(gang);
    }

    /** Those that the line's first gang need not heed. */
    List<Gang> unheeded(Line line) {
        return holders.unheeded(line);
    }

    /** Those that it must heed. */
    List<Gang> holdersBeside(Line line) {
        List<Gang> unheeded = unheeded(line);
        return holders().stream().filter(holder -> !unheeded.contains(holder)).toList();
    }

    /** Whether room that others see as reserved may be free to this line. */
    boolean mayLookPast(Line line) {
        return holders.size() > 0
                && (line.key.urgent()
                        || holders.get(line.first()) != null
                        || !line.key.queue().guarantee().isZero());
    }

    static Aside setAside(List<Gang> holders) {
        if (holders.isEmpty()) {
            return () -> {};
        }
        List<Reservation> lifted = holders.stream()
                .map(holder -> requireNonNull(holder.hold().reservation()))
                .toList();
        lifted.forEach(Reservation::lift);
        return () -> lifted.forEach(Reservation::restore);
    }

    void wakeWhenAffordable(Round round) {
        postponements.wakeAtFirstEnd(round);
    }

    String remark(Gang gang, Line line) {
        return remarks.to(gang, line);
    }
}
