package io.merapi.scheduler.preemption;

import static java.util.Objects.requireNonNull;

import io.merapi.scheduler.cache.Assignment;
import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.PodInfo;
import io.merapi.scheduler.cache.Pool;
import io.merapi.scheduler.cache.QueueInfo;
import java.util.List;
import java.util.stream.Stream;

/** The nodes that active NodeReservations book for a preemptor's queue, and the pods of other queues on them. */
record BookedNodes(ClusterCache cache, Preemptor preemptor) {
    /** The queues that have pods on those nodes, although no booking is for them. */
    Stream<QueueInfo> outsiders() {
        if (!cache.nodeReservations().hasActiveBooking(preemptor.queue())) {
            return Stream.empty();
        }
        List<Pool> booked =
                preemptor.reclaim().pools().stream().filter(this::isBooked).toList();
        return cache.queues().all().stream()
                .filter(queue -> booked.stream()
                        .anyMatch(pool -> !queue.usedIn(pool).isZero()
                                && cache.nodeReservations().shutsOut(queue, pool)));
    }

    boolean isOutsider(PodInfo pod) {
        Assignment assignment = VictimBundle.assignmentOf(pod);
        Pool pool = assignment.node().pool();
        QueueInfo queue = assignment.queue();
        return pool != null
                && queue != null
                && isBooked(pool)
                && cache.nodeReservations().shutsOut(queue, pool);
    }

    /**
     * Whether one of the pods came onto booked nodes when the booking was already known. It was let in because it
     * would end in time, so staying on gives it no protection.
     */
    boolean cameAfterBooking(List<PodInfo> pods) {
        return pods.stream()
                .filter(this::isOutsider)
                .anyMatch(pod -> cache.nodeReservations()
                        .bookingsFor(
                                preemptor.queue(),
                                requireNonNull(
                                        VictimBundle.assignmentOf(pod).node().pool()))
                        .anyMatch(booking -> pod.boundAt().isAfter(booking.created())));
    }

    private boolean isBooked(Pool pool) {
        return cache.nodeReservations()
                .bookingsFor(preemptor.queue(), pool)
                .findAny()
                .isPresent();
    }
}
