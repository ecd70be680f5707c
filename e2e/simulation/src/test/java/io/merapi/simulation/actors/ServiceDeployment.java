package io.merapi.simulation.actors;

import io.merapi.inmemory.replica.Replica;
import io.merapi.simulation.cluster.SimulatedCluster;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Keeps one replica of a service as the leader. After a crash, a standby or a new replica takes over within 15 s. */
public final class ServiceDeployment<R extends Replica> {

    private final SimulatedCluster cluster;
    private final Supplier<R> newReplica;
    private final boolean hasStandby;
    private R leader;
    private R standby;
    private final List<Instant> elections = new ArrayList<>();

    public ServiceDeployment(SimulatedCluster cluster, Supplier<R> newReplica) {
        this.cluster = cluster;
        this.newReplica = newReplica;
        this.hasStandby = cluster.random().chance(0.2);
        elect();
    }

    private void elect() {
        leader = standby == null ? newReplica.get() : standby;
        elections.add(cluster.clock().instant());
        standby = hasStandby ? newReplica.get() : null;
        leader.onCrash(() -> cluster.clock().after(cluster.random().millis(50, 15_000), this::elect));
        leader.lead();
    }

    public Instant leaderSince() {
        return elections.getLast();
    }

    /** When each leader began. */
    public List<Instant> elections() {
        return elections;
    }

    public void crashLeader() {
        leader.crash();
    }

    public Stream<R> replicas() {
        return Stream.of(leader, standby).filter(Objects::nonNull);
    }
}
