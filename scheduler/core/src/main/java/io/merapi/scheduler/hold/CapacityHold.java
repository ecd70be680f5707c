package io.merapi.scheduler.hold;

import io.merapi.scheduler.cache.Assignment;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.cache.Reservation;
import io.merapi.scheduler.cache.Shape;
import io.merapi.scheduler.resources.ResourceVector;
import java.time.Instant;
import java.util.List;

/**
 * Capacity that is kept for a gang's pods that are not bound. It is either {@link #assignments} on particular nodes, or
 * an amount.
 *
 * @param amount what is kept besides assignments: a sum over the nodes in scope, or some of the queue's capability
 * @param scope the amount applies to the nodes where any of these pods may run, or if there are none, to all of the
 *     queue's nodes
 * @param end when the hold ends, unless it makes progress before then
 */
public record CapacityHold(
        Cause cause, Gang gang, QueueInfo queue, ResourceVector amount, List<Shape> scope, Instant end) {
    public enum Cause {
        /** The gang is starving, and gets the capacity as the pods that use it end. */
        RESERVATION("reserved"),
        /** The gang is a preemptor, and its victims are leaving. */
        EVICTION("held until its victims have left"),
        /** The group's minResources cover pods that it has not created, such as Spark's executors. */
        MIN_RESOURCES("held by its minResources"),
        /** The job controller is creating the gang's pods. */
        NEW_PODS("held while its pods are created"),
        /** A running gang has lost a pod that it needs. */
        REPLACEMENT("held for a replacement pod");

        private final String description;

        Cause(String description) {
            this.description = description;
        }

        /** How {@code kubectl merapi why} describes the capacity. */
        public String description() {
            return description;
        }
    }

    public static CapacityHold ofAssignments(Cause cause, Gang gang, QueueInfo queue, Instant end) {
        return new CapacityHold(cause, gang, queue, ResourceVector.NONE, List.of(), end);
    }

    public CapacityHold until(Instant time) {
        return new CapacityHold(cause, gang, queue, amount, scope, time);
    }

    /** They are read from the gang, so that registering a hold costs the same whatever its size. */
    public List<Assignment> assignments() {
        Reservation reservation = gang.hold().reservation();
        return switch (cause) {
            case RESERVATION -> reservation == null ? List.of() : reservation.assignments();
            case EVICTION, NEW_PODS -> gang.hold().assignments();
            case REPLACEMENT -> gang.hold().forReplacements();
            case MIN_RESOURCES -> List.of();
        };
    }
}
