package io.merapi.scheduler.cache;

import java.util.Collections;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The NodeReservations that keep one gang off their nodes. It is a value, so gangs with equal access are judged once.
 *
 * @param closed those reservations by name. With each are the bookings of the gang's queue that lift it on the nodes
 *     which both select
 * @param closedSoon the same, if the gang had to wait a few minutes for victims to leave
 * @param estimated whether the gang's end is known. False if nothing is closed
 */
public record NodeReservationAccess(
        Map<String, Set<String>> closed, Map<String, Set<String>> closedSoon, boolean estimated) {
    public static final NodeReservationAccess OPEN = new NodeReservationAccess(Map.of(), Map.of(), false);

    public boolean isOpen() {
        return closed.isEmpty();
    }

    public boolean allows(Pool pool) {
        return closed.isEmpty() || closing(pool).findAny().isEmpty();
    }

    /** The names of the reservations that keep the gang out of the pool. */
    public Stream<String> closing(Pool pool) {
        return pool.nodeReservations().stream().filter(name -> {
            Set<String> liftedBy = closed.get(name);
            return liftedBy != null && Collections.disjoint(liftedBy, pool.nodeReservations());
        });
    }

    /** Nobody is evicted from nodes that the gang could no longer use by the time the victims have left. */
    public NodeReservationAccess forPreemption() {
        return closedSoon.equals(closed) ? this : new NodeReservationAccess(closedSoon, closedSoon, estimated);
    }
}
