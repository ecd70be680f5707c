package io.merapi.simulation;

import java.time.Instant;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Keeps one replica of a service in the lead. Its successor is a warm standby, or a new process. */
final class ServiceDeployment<R extends Replica> {

    private final SimulatedCluster cluster;
    private final Supplier<R> newReplica;
    private final boolean hasStandby;
    private R leader;
    private R standby;
    private Instant leaderSince;

    ServiceDeployment(SimulatedCluster cluster, Supplier<R> newReplica) {
        this.cluster = cluster;
        this.newReplica = newReplica;
        this.hasStandby = cluster.random().chance(0.2);
        elect();
    }

    private void elect() {
        leader = standby == null ? newReplica.get() : standby;
        leaderSince = cluster.clock().instant();
        standby = hasStandby ? newReplica.get() : null;
        leader.lead(() -> cluster.clock().after(cluster.random().millis(50, 15_000), this::elect));
    }

    Instant leaderSince() {
        return leaderSince;
    }

    void crashLeader() {
        leader.crash();
    }

    Stream<R> replicas() {
        return Stream.of(leader, standby).filter(Objects::nonNull);
    }
}
