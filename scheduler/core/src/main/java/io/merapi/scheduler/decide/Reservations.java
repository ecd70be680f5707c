package io.merapi.scheduler.decide;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.merapi.scheduler.config.ActionSettings;
import io.merapi.scheduler.facts.GroupFacts;
import io.merapi.scheduler.facts.HoldNote;
import io.merapi.scheduler.model.Cluster;
import io.merapi.scheduler.model.Gang;
import io.merapi.scheduler.model.Pool;
import io.merapi.scheduler.model.Progress;
import io.merapi.scheduler.model.QueueAccount;
import io.merapi.scheduler.model.Reservation;
import io.merapi.scheduler.model.Stage;
import io.merapi.scheduler.model.Wait;
import io.merapi.scheduler.placement.Need;
import io.merapi.scheduler.placement.Placer;
import io.merapi.scheduler.plugins.Policy;
import io.merapi.scheduler.reserving.ReservationPlanner;
import io.merapi.scheduler.reserving.Timeline;
import io.merapi.scheduler.resources.Amounts;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reserves room for gangs that have waited too long. A queue has one reservation at a time on any pool, and queues take turns. A
 * holder keeps its place in the order for all other room, so an old backlog cannot take the cluster from other queues.
 */
final class Reservations {
    private static final int MOST_CONSIDERED = 200;
    private static final Duration RETRY = Duration.ofMinutes(1);

    private record Terms(Need need, List<Pool> pools) {}

    /** Puts back what was set aside. */
    interface Aside extends AutoCloseable {
        @Override
        void close();
    }

    private final Cluster cluster;
    private final Policy policy;
    private final Placer placer;
    private final Lines lines;
    private final ActionSettings.Reserving settings;
    private final Remarks remarks;
    private final Overdue overdue = new Overdue();
    private final Pacing pacing = new Pacing();

    /** Oldest first. */
    private final Map<Gang, Terms> holders = new LinkedHashMap<>();

    private final Map<Line, Instant> failed = new HashMap<>();

    private long changes;
    private long consideredAt = -1;

    Reservations(Cluster cluster, Policy policy, Placer placer, Lines lines) {
        this.cluster = cluster;
        this.policy = policy;
        this.placer = placer;
        this.lines = lines;
        this.settings = policy.config().settings().reserving();
        this.remarks = new Remarks(cluster.gangs(), lines);
    }

    List<Gang> holders() {
        return holders.isEmpty()
                ? List.of()
                : holders.keySet().stream()
                        .filter(gang -> gang.hold().reservation() != null)
                        .toList();
    }

    /** Rises whenever a reservation is made or ends. */
    long changes() {
        return changes;
    }

    /** Ends a reservation that has lost its cause or run out of time. {@code need} is null unless the gang is in line for its minimum. */
    void follow(Gang gang, @Nullable Need need, Round round) {
        Progress progress = gang.progress();
        HoldNote note = progress.reserving;
        if (note == null) {
            // A group that is deleted takes its note with it.
            if (holders.containsKey(gang)) {
                drop(gang);
            }
            return;
        }
        Reservation reservation = gang.hold().reservation();
        Terms terms = holders.get(gang);
        Wait wait = progress.wait;
        if (need == null
                || settings.limit() == 0
                || (reservation != null && wait != null && !wait.reason().isForRoom())) {
            drop(gang);
            progress.reserving = null;
            progress.lapses = gang.unseated().isMet() ? 0 : progress.lapses;
        } else if (reservation == null || terms == null || isOutdated(gang, reservation, terms, need)) {
            drop(gang);
            progress.owedTurn = true;
        } else if (round.isDue(
                        note.since().plus(settings.holdFor().multipliedBy(1L << Math.min(note.lapses(), 10))), gang)
                && round.isDue(new Timeline(cluster).neededAt(reservation), gang)) {
            drop(gang);
            progress.reserving = null;
            progress.lapses = note.lapses() + 1;
            progress.waitingSince = round.now();
        }
    }

    private static boolean isOutdated(Gang gang, Reservation reservation, Terms terms, Need need) {
        Wait wait = gang.progress().wait;
        return (!need.equals(terms.need()) && gang.forecast().outstanding().isEmpty())
                || (reservation.seats().isEmpty() && wait != null && wait.reason() != Wait.Reason.QUEUE_AT_CAPABILITY);
    }

    /** A gang that was placed at its first turn is never tracked, and so costs nothing here. */
    void track(Gang gang, @Nullable Line line, Instant now) {
        GroupFacts group = gang.facts();
        Progress progress = gang.progress();
        boolean running =
                gang.roster().count(Stage.PLACED) > 0 && gang.unseated().isMet();
        progress.waitingSince = progress.wasRunning && !running ? now : progress.waitingSince;
        progress.wasRunning = running;
        if (group == null
                || line == null
                || !line.waitsForRoom()
                || gang.unseated().isMet()
                || settings.limit() == 0) {
            overdue.forget(gang);
        } else {
            overdue.track(
                    gang,
                    cluster.gangs().priority(gang),
                    requireNonNullElse(progress.waitingSince, group.created()).plus(policy.patience(gang.conduct())));
        }
    }

    /** Another gang has a better right to some of the room. The holder is the first to choose again. */
    void revoke(Gang holder) {
        holders.remove(holder);
        cluster.gangs().touch(holder);
    }

    /** For a gang whose reservation was lost, and that has had its turn. */
    void renew(Line line, Round round) {
        Gang gang = line.first();
        if (gang.progress().reserving != null
                && gang.hold().reservation() == null
                && !(line.waitsForRoom() && holders.size() < settings.limit() && reserve(gang, line, round))) {
            gang.progress().reserving = null;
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
            for (Gang gang : overdue.in(queue).limit(MOST_CONSIDERED).toList()) {
                Line line = lines.of(gang);
                if (line != null && isEligible(gang, line, awaited) && serve(gang, line, awaited, round, admit)) {
                    overdue.served(queue);
                    changes++;
                    return true;
                }
            }
        }
        return remarks.announce(holders());
    }

    private boolean isEligible(Gang gang, Line line, Set<Pool> awaited) {
        return holders.size() < settings.limit()
                && !holders.containsKey(gang)
                && line.waitsForRoom()
                && Collections.disjoint(awaited, line.pools)
                && rivals(line).noneMatch(holder -> line.key.queue().equals(holder.queue()));
    }

    private boolean serve(Gang gang, Line line, Set<Pool> awaited, Round round, Predicate<Gang> admit) {
        if (!gang.forecast().exists()
                && !line.minResources().fitsIn(line.key.need().least())) {
            return admit.test(gang);
        }
        if (!failed.containsKey(line) && (reserve(gang, line, round) || (line.awaitsAdmission() && admit.test(gang)))) {
            return true;
        }
        failed.putIfAbsent(line, round.now().plus(RETRY));
        // Other reservations may be what leaves it too little. If newer ones went ahead, its turn would never come.
        if (rivals(line).findAny().isPresent()) {
            awaited.addAll(line.pools);
        }
        return false;
    }

    private Stream<Gang> rivals(Line line) {
        return holders.entrySet().stream()
                .filter(holder -> !Collections.disjoint(holder.getValue().pools(), line.pools))
                .map(Map.Entry::getKey);
    }

    private boolean reserve(Gang gang, Line line, Round round) {
        var planner = new ReservationPlanner(cluster, placer, gang, line.key.need());
        pacing.spend(planner.work(), round);
        Reservation reservation = planner.reserve(line.waitsFor(Wait.Reason.QUEUE_AT_CAPABILITY));
        if (reservation != null) {
            Progress progress = gang.progress();
            gang.hold().setReservation(reservation);
            progress.reserving = requireNonNullElse(
                    progress.reserving, new HoldNote(HoldNote.Cause.RESERVATION, round.now(), progress.lapses));
            holders.put(gang, new Terms(line.key.need(), line.pools));
            cluster.gangs().touch(gang);
            changes++;
        }
        return reservation != null;
    }

    private void drop(Gang gang) {
        gang.hold().setReservation(null);
        holders.remove(gang);
        failed.clear();
        changes++;
    }

    /** The reservations that the line's first gang need not heed: its own and later ones, or all if it has a better right. */
    List<Gang> unheeded(Line line) {
        List<Gang> all = holders();
        if (all.isEmpty() || line.first().isPartial()) {
            return all;
        }
        boolean guaranteed = isGuaranteed(line);
        int own = all.indexOf(line.first());
        return all.stream()
                .filter(holder -> (own >= 0 && all.indexOf(holder) >= own)
                        || (guaranteed && !line.key.queue().equals(holder.queue())))
                .toList();
    }

    /** Those that it must heed. */
    List<Gang> holdersBeside(Line line) {
        List<Gang> unheeded = unheeded(line);
        return holders().stream().filter(holder -> !unheeded.contains(holder)).toList();
    }

    /** Whether room that others see as reserved may be free to this line. */
    boolean mayLookPast(Line line) {
        return !holders.isEmpty()
                && (line.key.urgent()
                        || holders.containsKey(line.first())
                        || !line.key.queue().guarantee().isZero());
    }

    private boolean isGuaranteed(Line line) {
        QueueAccount queue = line.key.queue();
        if (queue.guarantee().isZero()) {
            return false;
        }
        Amounts asked = placer.attempt(queue, line.key.need()).least();
        int[] covered = queue.guarantee()
                .present()
                .filter(resource -> asked.get(resource) > 0)
                .toArray();
        return covered.length > 0
                && Arrays.stream(covered)
                        .allMatch(resource -> asked.get(resource)
                                <= queue.guarantee().get(resource)
                                        - queue.balance().used().get(resource));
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

    String remark(Gang gang, Line line) {
        return remarks.to(gang, line);
    }
}
