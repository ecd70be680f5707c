package io.merapi.simulation.actors;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.api.Json;
import io.merapi.api.nodereservation.NodeReservation;
import io.merapi.inmemory.store.Author;
import io.merapi.simulation.cluster.SimulatedCluster;
import io.merapi.simulation.objects.ManifestFactory;
import io.merapi.simulation.objects.ObjectView;
import io.merapi.simulation.objects.RecordedObjects;
import io.merapi.simulation.random.ScenarioFeature;
import io.merapi.simulation.random.SimulationRandom;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;

/** Makes maintenance windows and bookings that overlap, and moves or deletes some of them. */
public final class NodeReserver {
    private final SimulatedCluster cluster;
    private final RecordedObjects store;
    private final SimulationRandom random;

    public NodeReserver(SimulatedCluster cluster) {
        this.cluster = cluster;
        this.store = cluster.store();
        this.random = cluster.random();
    }

    public void reserveWithin(int seconds) {
        if (random.has(ScenarioFeature.NODE_RESERVATIONS)) {
            for (int count = random.between(1, 3); count > 0; count--) {
                String name = "reservation-" + count;
                cluster.clock().after(random.seconds(0, seconds / 2), () -> create(name, seconds / 2));
            }
        }
    }

    private void create(String name, int editWithin) {
        ObjectNode spec = times();
        spec.withObject("/nodeSelector/matchLabels").put(ManifestFactory.RACK, "rack" + random.between(0, 1));
        spec.put("assumedRunTime", random.oneOf(List.of(0, 1, 5, 24 * 60)) + "m");
        spec.put("evictRunning", random.chance(0.3));
        if (random.chance(0.6)) {
            spec.putArray("queues").add(random.oneOf(List.of("default", "red", "blue", "team")));
        }
        ObjectView reservation = store.create(
                Author.USER, NodeReservation.class, ManifestFactory.named(name).set("spec", spec));
        switch (random.between(0, 5)) {
            case 0 -> cluster.later(random.seconds(0, editWithin), reservation, now -> store.remove(Author.USER, now));
            case 1 ->
                cluster.later(
                        random.seconds(0, editWithin),
                        reservation,
                        now -> store.patch(Author.USER, now, Json.object().<ObjectNode>set("spec", times())));
            default -> {}
        }
    }

    private ObjectNode times() {
        int minutes = random.has(ScenarioFeature.LONG_JOBS) ? 60 : 10;
        Instant start = cluster.clock().instant().plus(random.seconds(0, random.oneOf(List.of(30, 60 * minutes))));
        return Json.object()
                .put("start", start.truncatedTo(ChronoUnit.SECONDS).toString())
                .put("duration", random.between(20, 120 * minutes) + "s");
    }

    public void removeAll() {
        store.all(NodeReservation.class).forEach(reservation -> store.remove(Author.USER, reservation));
    }
}
