package io.merapi.scheduler.nodereservation;

import static io.merapi.scheduler.fixture.NodeWrapper.node;

import io.merapi.api.Json;
import io.merapi.api.nodereservation.NodeReservation;
import io.merapi.api.nodereservation.NodeReservationStatus;
import io.merapi.inmemory.store.StoredObject;
import io.merapi.scheduler.fixture.SchedulerFixture;
import java.time.Instant;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A cluster with the node "racked", which its NodeReservations select, and the node "open". Each has 4 CPUs. */
final class ReservedRack {
    static final int HOUR = 3600;

    final SchedulerFixture cluster =
            new SchedulerFixture().add(node("racked", 4).label("rack", "a"), node("open", 4));
    private final Instant zero = cluster.now();

    /** The hours count from the beginning of the test. {@code more} is further fields of the spec. */
    SchedulerFixture reserve(String name, int fromHour, int toHour, String... more) {
        return apply(
                name,
                "{'nodeSelector': {'matchLabels': {'rack': 'a'}}, 'start': '%s', 'duration': '%dh'%s}"
                        .formatted(
                                zero.plusSeconds((long) fromHour * HOUR),
                                toHour - fromHour,
                                Stream.of(more).map(field -> ", " + field).collect(Collectors.joining())));
    }

    SchedulerFixture apply(String name, String spec) {
        return cluster.apply(NodeReservation.class, "{'metadata': {'name': '%s'}, 'spec': %s}".formatted(name, spec));
    }

    NodeReservationStatus status(String name) {
        StoredObject stored = cluster.objects(NodeReservation.class).stream()
                .filter(object -> object.name().equals(name))
                .findFirst()
                .orElseThrow();
        return Json.MAPPER.convertValue(stored.status(), NodeReservationStatus.class);
    }
}
