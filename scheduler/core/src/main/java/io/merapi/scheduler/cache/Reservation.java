package io.merapi.scheduler.cache;

import io.merapi.scheduler.resources.ResourceVector;
import java.util.List;

/** The capacity that a starving gang will get as the pods that use it end, and as much of its queue's capability. */
public final class Reservation {
    private final AssignmentLedger ledger;
    private final QueueInfo queue;
    private final List<Assignment> assignments;
    private final ResourceVector amount;
    private int removals;

    /** Takes over the assignments of a trial. There are none for a gang that waits only for its queue's capability. */
    public Reservation(AssignmentLedger ledger, QueueInfo queue, List<Assignment> assignments, ResourceVector amount) {
        this.ledger = ledger;
        this.queue = queue;
        this.assignments = assignments;
        this.amount = amount;
        assignments.forEach(ledger::reserve);
        queue.reserve(amount, 1);
    }

    public List<Assignment> assignments() {
        return assignments;
    }

    public QueueInfo queue() {
        return queue;
    }

    public ResourceVector amount() {
        return amount;
    }

    /** Takes it off its nodes and queue until {@link #undoRemove} has been called as often. */
    public void simulateRemove() {
        if (removals++ == 0) {
            assignments.forEach(ledger::simulateRemove);
            queue.reserve(amount, -1);
        }
    }

    public void undoRemove() {
        if (--removals == 0) {
            assignments.forEach(ledger::undoRemove);
            queue.reserve(amount, 1);
        }
    }

    void end() {
        assignments.forEach(ledger::release);
        queue.reserve(amount, -1);
        queue.reservationEnded();
    }
}
