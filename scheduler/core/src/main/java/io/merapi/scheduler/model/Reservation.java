package io.merapi.scheduler.model;

import io.merapi.scheduler.resources.Amounts;
import java.util.List;

/** Room that a starving gang will get as the pods in it end, and as much of its queue's capability. */
public final class Reservation {
    private final Seats books;
    private final QueueAccount queue;
    private final List<Seat> seats;
    private final Amounts amount;
    private int lifts;

    /** The seats are on trial. There are none for a gang that waits for capability alone. */
    public Reservation(Seats books, QueueAccount queue, List<Seat> seats, Amounts amount) {
        this.books = books;
        this.queue = queue;
        this.seats = seats;
        this.amount = amount;
        seats.forEach(books::reserve);
        queue.reserve(amount, 1);
    }

    public List<Seat> seats() {
        return seats;
    }

    public QueueAccount queue() {
        return queue;
    }

    public Amounts amount() {
        return amount;
    }

    /** Sets it aside until it is restored as often. */
    public void lift() {
        if (lifts++ == 0) {
            seats.forEach(books::lift);
            queue.reserve(amount, -1);
        }
    }

    public void restore() {
        if (--lifts == 0) {
            seats.forEach(books::restore);
            queue.reserve(amount, 1);
        }
    }

    void end() {
        seats.forEach(books::vacate);
        queue.reserve(amount, -1);
        queue.reopen();
    }
}
