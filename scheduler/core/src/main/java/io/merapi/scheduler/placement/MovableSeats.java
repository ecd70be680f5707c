package io.merapi.scheduler.placement;

import io.merapi.scheduler.facts.PeerTerm;
import io.merapi.scheduler.facts.Spread;
import io.merapi.scheduler.facts.Ties;
import io.merapi.scheduler.model.Gang;
import io.merapi.scheduler.model.Minimum;
import io.merapi.scheduler.model.NodeState;
import io.merapi.scheduler.model.Seat;
import io.merapi.scheduler.model.Seats;
import io.merapi.scheduler.model.Slot;
import io.merapi.scheduler.plugins.Applicant;
import io.merapi.scheduler.plugins.Judgement;
import io.merapi.scheduler.resources.Amounts;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A gang's seats on trial, which move out of the way as victims are put back on their nodes. Moving a few pods costs far less than
 * placing a large gang again. Closing gives all the seats back.
 */
public final class MovableSeats implements AutoCloseable {
    private record Placed(Slot slot, Seat seat) {}

    private final Placer placer;
    private final Attempt attempt;
    private final Gang gang;
    private final Seats books;
    private final Map<NodeState, List<Placed>> byNode = new LinkedHashMap<>();
    private final Map<Slot, Set<Seat>> judged = new LinkedHashMap<>();
    private final Amounts total;

    /** Takes over the seats of the attempt's trial. */
    public MovableSeats(Placer placer, Attempt attempt, Trial trial) {
        this.placer = placer;
        this.attempt = attempt;
        this.gang = trial.gang;
        this.books = attempt.cluster.seats();
        this.total = trial.seats().stream().map(Seat::request).reduce(Amounts.NONE, Amounts::plus);
        adopt(trial);
    }

    /**
     * Whether a no from {@link #makeWayFor} proves that the gang does not fit. It does for like pods with at most one required rule
     * that keeps pods apart: moving some of them can never open a place for another.
     */
    public static boolean isConclusive(Need need, Gang gang) {
        if (need.supplies().size() != 1
                || !gang.arrangement().isNone()
                || gang.architectures().isSingle()) {
            return false;
        }
        Ties ties = need.supplies().getFirst().slot().bonds().ties();
        long apart = ties.peers().stream()
                .filter(term -> term.kind() == PeerTerm.Kind.APART)
                .count();
        return !ties.hasClaims()
                && ties.peers().stream().noneMatch(term -> term.kind() == PeerTerm.Kind.NEAR)
                && apart + ties.spreads().stream().filter(Spread::hard).count() <= 1;
    }

    /**
     * Moves the seats that these pods, which are back on their nodes, now crowd out or repel. If it cannot, nothing changes. A yes may be
     * wrong, since spread and affinity are not judged again for the seats that stay.
     */
    public boolean makeWayFor(List<Seat> returned) {
        if (!attempt.queue.isWithinCapability(
                total, queue -> queue.balance().used().plus(queue.reserved()))) {
            return false;
        }
        Set<NodeState> lost = new LinkedHashSet<>();
        returned.stream().map(Seat::node).filter(this::isOverbooked).forEach(lost::add);
        if (returned.stream().anyMatch(seat -> seat.bonds().concernOthers())) {
            judged.forEach((slot, seats) -> excluded(slot, seats).forEach(lost::add));
        }
        return lost.isEmpty() || moveOff(lost);
    }

    private boolean isOverbooked(NodeState node) {
        return byNode.getOrDefault(node, List.of()).stream()
                .flatMapToInt(placed -> placed.seat().request().present())
                .anyMatch(resource ->
                        node.used().get(resource) > node.allocatable().get(resource));
    }

    /** A seated pod is judged against bound pods only, so one judgement serves all the seats of a slot. */
    private Stream<NodeState> excluded(Slot slot, Set<Seat> seats) {
        Judgement judgement = attempt.policy.judge(
                new Applicant(gang, slot, gang::seats, seats.iterator().next()));
        return seats.stream().map(Seat::node).filter(node -> judgement.exclusion(node) != null);
    }

    private boolean moveOff(Set<NodeState> nodes) {
        if (!gang.arrangement().divisions().isEmpty()) {
            // A sub-group is only ever placed whole.
            return false;
        }
        List<Placed> moving = nodes.stream()
                .flatMap(node -> byNode.getOrDefault(node, List.of()).stream())
                .toList();
        Need need = Need.of(
                new Minimum(moving.size(), Map.of()),
                moving.stream().collect(Collectors.toMap(Placed::slot, _ -> 1, Integer::sum, LinkedHashMap::new)),
                attempt.policy.taskOrder(gang));
        moving.forEach(placed -> books.lift(placed.seat()));
        Trial elsewhere = placer.attempt(attempt.queue, need)
                .tryOutBeside(
                        gang,
                        () -> byNode.entrySet().stream()
                                .filter(own -> !nodes.contains(own.getKey()))
                                .flatMap(own -> own.getValue().stream())
                                .map(Placed::seat));
        moving.forEach(placed -> books.restore(placed.seat()));
        if (elsewhere != null) {
            nodes.forEach(byNode::remove);
            moving.forEach(this::release);
            adopt(elsewhere);
        }
        return elsewhere != null;
    }

    private void adopt(Trial trial) {
        List<Slot> slots = trial.slotsSince(0);
        List<Seat> seats = trial.handOver();
        for (int position = 0; position < seats.size(); position++) {
            var placed = new Placed(slots.get(position), seats.get(position));
            byNode.computeIfAbsent(placed.seat().node(), _ -> new ArrayList<>(1))
                    .add(placed);
            if (placed.slot().bonds().concernOthers()) {
                judged.computeIfAbsent(placed.slot(), _ -> new LinkedHashSet<>())
                        .add(placed.seat());
            }
        }
    }

    private void release(Placed placed) {
        books.undo(placed.seat());
        judged.computeIfPresent(
                placed.slot(), (_, seats) -> seats.remove(placed.seat()) && seats.isEmpty() ? null : seats);
    }

    @Override
    public void close() {
        byNode.values().forEach(own -> own.forEach(this::release));
    }
}
