package io.merapi.admission.core.gpupod;

import io.merapi.admission.core.nodes.NodeCapacityFacts;
import io.merapi.admission.core.queue.QueueSnapshot;
import io.merapi.api.nodereservation.NodeReservationTerms;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;

/** The nodes that NodeReservations would keep a new pod off, if it started now. */
final class ClosedNodes {
    private final Instant now;
    private final boolean endIsKnown;
    private final List<NodeReservationTerms> own;
    private final List<NodeReservationTerms> inTheWay;

    ClosedNodes(List<NodeReservationTerms> reservations, QueueSnapshot queues, GpuGroupFacts group, Instant now) {
        Duration runTime = group.runTime();
        Instant end = runTime == null ? null : now.plus(runTime);
        this.now = now;
        this.endIsKnown = end != null;
        this.own = reservations.stream()
                .filter(booking -> booking.isFor(name -> queues.isUnder(group.queue(), name)))
                .toList();
        this.inTheWay = reservations.stream()
                .filter(reservation -> reservation.overlapsJob(now, now, end) && !own.contains(reservation))
                .toList();
    }

    boolean isEmpty() {
        return inTheWay.isEmpty();
    }

    boolean contains(NodeCapacityFacts node) {
        return inTheWay.stream().anyMatch(reservation -> closes(reservation, node.labels()));
    }

    private boolean closes(NodeReservationTerms reservation, Map<String, String> labels) {
        return reservation.selects(labels)
                && own.stream()
                        .noneMatch(
                                booking -> booking.selects(labels) && reservation.isLiftedBy(booking, now, endIsKnown));
    }
}
