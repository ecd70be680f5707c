package io.merapi.scheduler.placement;

import static java.util.Objects.requireNonNull;

import io.merapi.scheduler.model.Gang;
import io.merapi.scheduler.model.NodeState;
import io.merapi.scheduler.model.Pool;
import io.merapi.scheduler.model.Seat;
import io.merapi.scheduler.model.Seats;
import io.merapi.scheduler.model.Slot;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Seats taken on trial. Closing gives them all back, unless they were kept. */
public final class Trial implements AutoCloseable {
    private record Taken(Slot slot, Seat seat, Pool pool) {}

    private final Seats books;
    private final Allowance allowance;

    /** Seats that the gang has in another trial. */
    private final Supplier<Stream<Seat>> beside;

    private final List<Taken> taken = new ArrayList<>();
    private @Nullable List<Seat> earlier;
    final Gang gang;

    Trial(Seats books, Gang gang, Allowance allowance, Supplier<Stream<Seat>> beside) {
        this.beside = beside;
        this.books = books;
        this.gang = gang;
        this.allowance = allowance;
    }

    void take(Slot slot, NodeState node) {
        Pool pool = requireNonNull(node.pool());
        allowance.take(pool, slot.shape().request(), 1);
        taken.add(new Taken(slot, books.hold(node, slot, gang), pool));
    }

    public List<Seat> seats() {
        return taken.stream().map(Taken::seat).toList();
    }

    /** Those on trial, and those that the gang had before. */
    List<Seat> allSeats() {
        if (earlier == null) {
            earlier = Stream.concat(gang.seats().stream(), beside.get()).toList();
        }
        return Stream.concat(earlier.stream(), taken.stream().map(Taken::seat)).toList();
    }

    /** A point to roll back to. */
    int mark() {
        return taken.size();
    }

    List<Slot> slotsSince(int mark) {
        return taken.subList(mark, taken.size()).stream().map(Taken::slot).toList();
    }

    void rollBack(int mark) {
        while (taken.size() > mark) {
            Taken last = taken.removeLast();
            books.undo(last.seat());
            allowance.take(last.pool(), last.seat().request(), -1);
        }
    }

    /** The seats join the gang's hold. */
    public void keep() {
        taken.forEach(each -> gang.hold().add(each.slot(), each.seat()));
        taken.clear();
    }

    /** The seats are the caller's from now on. */
    public List<Seat> handOver() {
        List<Seat> seats = seats();
        taken.clear();
        return seats;
    }

    @Override
    public void close() {
        rollBack(0);
    }
}
