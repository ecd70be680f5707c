package io.merapi.simulation.placement;

import io.merapi.simulation.objects.ManifestFactory;
import io.merapi.simulation.objects.ObjectView;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * What the NodeReservations allow, read from the raw objects. Where a group's end is in doubt, a node is neither
 * certainly closed to it nor certainly open.
 */
public record NodeReservationRules(
        Collection<ObjectView> reservations, Collection<ObjectView> policies, PodPlacements placements, Instant now) {
    /** Covers the time that the scheduler leaves for victims, and that between two liveness checks. */
    private static final Duration MARGIN = Duration.ofMinutes(5);

    /** A reservation that certainly forbids the bind. {@code begun} is whether the group's run may have begun earlier. */
    public Optional<ObjectView> forbidding(ObjectView group, boolean begun, ObjectView node) {
        boolean booked = on(node).anyMatch(reservation -> isFor(reservation, group));
        return on(node).filter(reservation -> isMaintenance(reservation) || !booked)
                .filter(reservation -> !now.isBefore(start(reservation))
                        || (!begun
                                && !mayHaveLimit(group)
                                && now.plus(runTime(group, reservation)).isAfter(start(reservation))))
                .findFirst();
    }

    /** While there is a reservation, it is in doubt on which nodes a guarantee is kept free. */
    public boolean certainlyAllow(ObjectView group, boolean begun, ObjectView node) {
        boolean guarantees = placements.queues().values().stream()
                .anyMatch(queue -> queue.spec().has("guarantee"));
        return (reservations.isEmpty() || !guarantees)
                && on(node).allMatch(reservation -> isFor(reservation, group)
                        || (!begun
                                && !mayHaveLimit(group)
                                && now.plus(runTime(group, reservation))
                                        .plus(MARGIN)
                                        .isBefore(start(reservation))));
    }

    /** Whether a maintenance window that evicts has begun on the node. */
    public boolean mustBeEmpty(ObjectView node) {
        return on(node).anyMatch(reservation -> isMaintenance(reservation)
                && reservation.spec().path("evictRunning").asBoolean()
                && !now.isBefore(start(reservation)));
    }

    /** The reservations that select the node and have not ended. */
    public Stream<ObjectView> on(ObjectView node) {
        return reservations.stream()
                .filter(reservation -> now.isBefore(start(reservation)
                        .plus(duration(reservation.spec().path("duration").asText()))))
                .filter(reservation -> reservation
                        .spec()
                        .at("/nodeSelector/matchLabels")
                        .path(ManifestFactory.RACK)
                        .asText()
                        .equals(node.label(ManifestFactory.RACK)));
    }

    private boolean isFor(ObjectView reservation, ObjectView group) {
        String booked = reservation.spec().at("/queues/0").asText();
        return placements.queueAndAncestors(group.queue()).stream()
                .anyMatch(queue -> queue.name().equals(booked));
    }

    private boolean mayHaveLimit(ObjectView group) {
        return !group.annotation("merapi.io/active-deadline").isEmpty()
                || policies.stream().anyMatch(policy -> policy.spec().has("runTime"));
    }

    private static boolean isMaintenance(ObjectView reservation) {
        return !reservation.spec().has("queues");
    }

    private static Instant start(ObjectView reservation) {
        return Instant.parse(reservation.spec().path("start").asText());
    }

    private static Duration runTime(ObjectView group, ObjectView reservation) {
        String estimate = group.annotation("merapi.io/running-estimate");
        return estimate.isEmpty() || duration(estimate).isZero()
                ? duration(reservation.spec().path("assumedRunTime").asText())
                : duration(estimate);
    }

    private static Duration duration(String text) {
        return Duration.parse("PT" + text);
    }
}
