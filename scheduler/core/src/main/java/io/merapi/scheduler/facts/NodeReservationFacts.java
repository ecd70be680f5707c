package io.merapi.scheduler.facts;

import io.merapi.api.ObjectRef;
import io.merapi.api.nodereservation.NodeReservation;
import io.merapi.api.nodereservation.NodeReservationStatus;
import io.merapi.api.nodereservation.ParsedNodeReservation;
import org.jspecify.annotations.Nullable;

/** What the scheduler keeps of a NodeReservation. The status is kept so that it is written only when it changes. */
public record NodeReservationFacts(
        ObjectRef ref, ParsedNodeReservation spec, @Nullable NodeReservationStatus status) implements Change {
    public static NodeReservationFacts of(NodeReservation reservation) {
        return new NodeReservationFacts(
                ObjectRef.of(reservation.getMetadata()),
                ParsedNodeReservation.of(reservation),
                reservation.getStatus());
    }
}
