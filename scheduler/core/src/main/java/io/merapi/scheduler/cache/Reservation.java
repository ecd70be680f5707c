package io.merapi.scheduler.cache;

import io.merapi.scheduler.resources.ResourceVector;
import java.util.List;

/** Room that a starving gang will get as the pods in it end, and as much of its queue's capability. */
public final class Reservation {
    private final AssignmentLedger ledger;
    private final QueueInfo queue;
    private final List<Assignment> assignments;
    private final ResourceVector amount;
    private int removals;

    /** The seats are on trial. There are none for a gang that waits for capability alone. */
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

    /** Sets it aside until it is restored as often. */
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
        queue.reopen();
    }
}
