package io.merapi.scheduler.eviction;

import static java.util.Objects.requireNonNull;

import io.merapi.scheduler.config.PluginSettings;
import io.merapi.scheduler.facts.HoldNote;
import io.merapi.scheduler.model.Cluster;
import io.merapi.scheduler.model.Gang;
import io.merapi.scheduler.model.Pool;
import io.merapi.scheduler.model.QueueAccount;
import io.merapi.scheduler.model.Reservation;
import io.merapi.scheduler.model.Seat;
import io.merapi.scheduler.placement.Regions;
import io.merapi.scheduler.plugins.Entitlement;
import io.merapi.scheduler.plugins.Policy;
import io.merapi.scheduler.plugins.Rights;
import io.merapi.scheduler.resources.Amounts;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Whose room one claimant has a right to, protections aside. */
public final class Grounds {
    private final Cluster cluster;
    private final Rights rights;
    private final Claimant claimant;
    private final Gang gang;
    private final int priority;
    private final @Nullable Duration overrunGrace;
    private final boolean ranked;
    private final Consumer<Instant> reminders;
    private boolean excessSpent;
    private boolean widened;

    /** {@code reminders} hears of the times at which there may be more to take. */
    public Grounds(Cluster cluster, Policy policy, Claimant claimant, Consumer<Instant> reminders) {
        this.cluster = cluster;
        this.rights = policy.rights();
        this.claimant = claimant;
        this.gang = claimant.gang();
        this.priority = cluster.gangs().priority(gang);
        this.overrunGrace = policy.config().settings().overrunGrace();
        this.ranked = policy.config().plugin(PluginSettings.Priority.class).isPresent();
        this.reminders = reminders;
    }

    /** A quick test: false only if there is certainly nobody. {@code weakest} is the least that can be said of its own queue. */
    public boolean mayExist(Function<QueueAccount, Weakest> weakest) {
        if (mayPreempt()) {
            Weakest own = weakest.apply(claimant.queue());
            if ((rights.byPriority() && own.priority() < priority)
                    || (rights.byJobShare() && own.hasSurplus())
                    || (rights.fromVolunteers() && own.volunteers())) {
                return true;
            }
        }
        return indebted().findAny().isPresent() || overrunners().findAny().isPresent();
    }

    /** The lowest priority among a queue's gangs that have room or a reservation, and whether any has pods to spare. */
    public record Weakest(int priority, boolean hasSurplus, boolean volunteers) {
        public static Weakest of(Cluster cluster, Stream<Gang> gangs) {
            return gangs.map(gang -> new Weakest(
                            cluster.gangs().priority(gang),
                            gang.surplus() > 0,
                            gang.conduct().revocable()))
                    .reduce(
                            new Weakest(Integer.MAX_VALUE, false, false),
                            (a, b) -> new Weakest(
                                    Math.min(a.priority, b.priority),
                                    a.hasSurplus || b.hasSurplus,
                                    a.volunteers || b.volunteers));
        }
    }

    /** Each gang that it may take from, and why. */
    List<Candidate> candidates() {
        List<Gang> overrunners = overrunners().toList();
        List<Candidate> candidates = new ArrayList<>();
        Set<String> spared = gang.progress().displacers(cluster.layout());
        indebted()
                .forEach(queue -> gangsOf(queue)
                        .filter(victim -> spared.isEmpty() || !spared.contains(victim.key()))
                        .forEach(victim -> candidates.add(new Candidate(victim, queue, Ground.QUEUE_SHARE))));
        if (mayPreempt()) {
            gangsOf(claimant.queue())
                    .forEach(victim -> Optional.ofNullable(withinQueue(victim))
                            .ifPresent(ground -> candidates.add(new Candidate(victim, claimant.queue(), ground))));
        }
        return Stream.concat(
                        overrunners.stream()
                                .map(victim -> new Candidate(victim, requireNonNull(victim.queue()), Ground.OVERRUN)),
                        candidates.stream().filter(candidate -> !overrunners.contains(candidate.gang())))
                .filter(candidate -> !candidate.gang().equals(gang))
                .toList();
    }

    /** The gangs that may have pods charged to the queue: its own, and those whose PodGroup has since been deleted or moved. */
    public static Stream<Gang> gangsOf(QueueAccount queue) {
        return Stream.concat(queue.occupants().stream(), queue.formerOccupants().stream());
    }

    /** Whether the ground still holds for this loss, with the victims so far gone. */
    boolean holds(Candidate victim, Amounts loss, Collection<Pool> where) {
        return switch (victim.ground()) {
            case OVERRUN, VOLUNTEERED, PRIORITY -> true;
            case JOB_SHARE ->
                cluster.shareOf(gang.used().plus(claimant.contest().asked()))
                        <= cluster.shareOf(victim.gang().used().minus(loss));
            case QUEUE_SHARE -> canLose(victim.queue(), loss, where);
        };
    }

    private boolean canLose(QueueAccount victim, Amounts loss, Collection<Pool> where) {
        Entitlement entitlement = requireNonNull(rights.between(claimant.queue(), victim));
        boolean exceeds = entitlement.exceeds(
                widened ? claimant.contest().atMost() : claimant.contest(), victim, loss, where, Amounts.NONE);
        excessSpent |= !exceeds && entitlement.followsDemand();
        return exceeds;
    }

    /**
     * Victims straddle nodes, so clearing room for a minimum may take more than the claimant will use, and thus more than their queue's
     * excess. From now on that queue keeps only what its weight would leave it against all that the claimant's could ask.
     *
     * @return whether that may make a difference
     */
    boolean widen() {
        widened = excessSpent && !claimant.extra();
        return widened;
    }

    /** With the claimant's seats taken: they may be more than the least that it could have asked for. */
    boolean staysEntitled(QueueAccount victim) {
        Entitlement entitlement = rights.between(claimant.queue(), victim);
        return entitlement != null && entitlement.entitles(claimant.contest(), victim, Amounts.NONE);
    }

    /** A reservation gives way to a gang that could evict its holder as soon as that started. */
    boolean overrides(Gang holder, Reservation reservation) {
        QueueAccount queue = requireNonNull(holder.queue());
        if (holder.equals(gang) || !holder.conduct().preemptable()) {
            return false;
        }
        if (queue.equals(claimant.queue())) {
            return mayPreempt() && withinQueue(holder) == Ground.PRIORITY;
        }
        return queue.terms().manners().reclaimable()
                && isEntitledAgainst(queue)
                && exceeds(queue, reservation.amount(), claimant.contest().pools(), reservation.amount());
    }

    private boolean exceeds(QueueAccount victim, Amounts loss, Collection<Pool> where, Amounts reserved) {
        return requireNonNull(rights.between(claimant.queue(), victim))
                .exceeds(claimant.contest(), victim, loss, where, reserved);
    }

    private boolean mayPreempt() {
        return rights.withinQueue() && (!claimant.extra() || rights.forExtras());
    }

    private @Nullable Ground withinQueue(Gang victim) {
        int theirs = ranked ? cluster.gangs().priority(victim) : priority;
        if (theirs > priority) {
            return null;
        }
        if (theirs < priority && rights.byPriority()) {
            return Ground.PRIORITY;
        }
        if (rights.fromVolunteers()
                && victim.conduct().revocable()
                && !gang.conduct().revocable()) {
            return Ground.VOLUNTEERED;
        }
        return rights.byJobShare() && !claimant.extra() && victim.surplus() > 0 ? Ground.JOB_SHARE : null;
    }

    /** The other queues that may have some of the claimant's share. */
    private Stream<QueueAccount> indebted() {
        if (rights.entitlements().isEmpty()) {
            return Stream.empty();
        }
        return cluster.queues().all().stream()
                .filter(queue -> !queue.equals(claimant.queue())
                        && (!queue.occupants().isEmpty()
                                || !queue.formerOccupants().isEmpty()
                                || !queue.reserved().isZero()))
                .filter(queue -> isEntitledAgainst(queue)
                        && requireNonNull(rights.between(claimant.queue(), queue))
                                .mayExceed(claimant.contest(), queue, queue.reserved()));
    }

    private boolean isEntitledAgainst(QueueAccount victim) {
        Entitlement entitlement = rights.between(claimant.queue(), victim);
        return entitlement != null
                && entitlement.entitles(
                        claimant.contest(), victim, claimant.contest().asked());
    }

    /** The gangs that were lent room on its nodes after the reservation was made, and have outlasted their estimates. */
    private Stream<Gang> overrunners() {
        Reservation reservation = gang.hold().reservation();
        HoldNote note = gang.progress().reserving;
        Duration grace = overrunGrace;
        if (reservation == null || note == null || grace == null) {
            return Stream.empty();
        }
        return Regions.nodesOf(reservation.seats()).stream()
                .flatMap(node -> node.seats().stream())
                .filter(seat -> seat.state() == Seat.State.TAKEN)
                .flatMap(seat -> Stream.ofNullable(seat.gang()))
                .distinct()
                .toList()
                .stream()
                .filter(other -> {
                    Instant end = other.expectedEnd(cluster.now());
                    HoldNote loan = other.progress().loan;
                    if (end == null
                            || other.queue() == null
                            || loan == null
                            || loan.since().isBefore(note.since())) {
                        return false;
                    }
                    boolean overdue = !cluster.now().isBefore(end.plus(grace));
                    if (!overdue) {
                        reminders.accept(end.plus(grace));
                    }
                    return overdue;
                });
    }
}
