package io.merapi.simulation;

import java.time.Instant;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Keeps one replica of a service in the lead. Its successor is a warm standby, or a new process. */
final class Deployment<R extends Replica> {

    private final World world;
    private final Supplier<R> start;
    private final boolean warm;
    private R leader;
    private R standby;
    private Instant ledSince;

    Deployment(World world, Supplier<R> start) {
        this.world = world;
        this.start = start;
        this.warm = world.dice().chance(0.2);
        elect();
    }

    private void elect() {
        leader = standby == null ? start.get() : standby;
        ledSince = world.time().instant();
        standby = warm ? start.get() : null;
        leader.lead(() -> world.time().after(world.dice().millis(50, 15_000), this::elect));
    }

    Instant ledSince() {
        return ledSince;
    }

    void depose() {
        leader.crash();
    }

    Stream<R> replicas() {
        return Stream.of(leader, standby).filter(Objects::nonNull);
    }
}
