package io.merapi.scheduler.placement;

import static java.util.Objects.requireNonNull;

import io.merapi.scheduler.cache.Assignment;
import io.merapi.scheduler.cache.AssignmentLedger;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.NodeInfo;
import io.merapi.scheduler.cache.PodSetKey;
import io.merapi.scheduler.cache.Pool;
import io.merapi.scheduler.cards.CardBooking;
import io.merapi.scheduler.framework.CardChooser;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Tentative assignments for one gang, like Volcano's Statement. They count on their nodes at once, and closing the
 * trial undoes them unless {@link #keep} or {@link #handOver} was called.
 */
public final class Trial implements AutoCloseable {
    /** One tentative assignment, with what is needed to keep or undo it. */
    private record TrialAssignment(PodSetKey podSetKey, Assignment assignment, Pool pool) {}

    private final AssignmentLedger ledger;
    private final CardChooser cardChooser;
    private final QueueHeadroom headroom;

    private final Supplier<Stream<Assignment>> otherTrialAssignments;

    private final List<TrialAssignment> taken = new ArrayList<>();
    private @Nullable List<Assignment> earlier;
    final Gang gang;

    Trial(
            AssignmentLedger ledger,
            CardChooser cardChooser,
            Gang gang,
            QueueHeadroom headroom,
            Supplier<Stream<Assignment>> otherTrialAssignments) {
        this.otherTrialAssignments = otherTrialAssignments;
        this.ledger = ledger;
        this.cardChooser = cardChooser;
        this.gang = gang;
        this.headroom = headroom;
    }

    void assign(PodSetKey podSetKey, NodeInfo node) {
        assign(podSetKey, node, cardChooser.choose(podSetKey.shape(), gang, node));
    }

    void assign(PodSetKey podSetKey, NodeInfo node, CardBooking cards) {
        Pool pool = requireNonNull(node.pool());
        Assignment assignment = ledger.hold(
                node, podSetKey, cards, gang, devices -> headroom.allowsDevices(pool, podSetKey.shape(), devices));
        headroom.take(pool, assignment.request(), 1);
        taken.add(new TrialAssignment(podSetKey, assignment, pool));
    }

    public List<Assignment> assignments() {
        return taken.stream().map(TrialAssignment::assignment).toList();
    }

    /** The assignments of this trial, and those that the gang had before it. */
    List<Assignment> allAssignments() {
        if (earlier == null) {
            earlier = Stream.concat(gang.assignments().stream(), otherTrialAssignments.get())
                    .toList();
        }
        return Stream.concat(earlier.stream(), taken.stream().map(TrialAssignment::assignment))
                .toList();
    }

    /** Returns a value to pass to {@link #rollBack}. */
    int checkpoint() {
        return taken.size();
    }

    List<PodSetKey> podSetKeysSince(int checkpoint) {
        return taken.subList(checkpoint, taken.size()).stream()
                .map(TrialAssignment::podSetKey)
                .toList();
    }

    void rollBack(int checkpoint) {
        while (taken.size() > checkpoint) {
            TrialAssignment last = taken.removeLast();
            ledger.undo(last.assignment());
            headroom.take(last.pool(), last.assignment().request(), -1);
        }
    }

    /** Moves the assignments to the gang's hold. */
    public void keep() {
        taken.forEach(each -> gang.hold().add(each.podSetKey(), each.assignment()));
        taken.clear();
    }

    /** Returns the assignments, which the caller must then keep or undo. */
    public List<Assignment> handOver() {
        List<Assignment> assignments = assignments();
        taken.clear();
        return assignments;
    }

    @Override
    public void close() {
        rollBack(0);
    }
}
