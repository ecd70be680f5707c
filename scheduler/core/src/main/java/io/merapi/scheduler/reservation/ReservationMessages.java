package io.merapi.scheduler.reservation;

import static java.util.Objects.requireNonNull;

import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.GangCache;
import io.merapi.scheduler.cache.Pool;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.cache.Reservation;
import io.merapi.scheduler.cache.WaitReason;
import io.merapi.scheduler.framework.JobOrderKey;
import io.merapi.scheduler.queueing.PendingBucket;
import io.merapi.scheduler.queueing.SchedulingQueue;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What the conditions of waiting PodGroups say about reservations. A message names no other gang, so it stays the same
 * while they come and go.
 */
final class ReservationMessages {
    private final GangCache gangs;
    private final SchedulingQueue schedulingQueue;
    private final PostponedReservations postponed;
    private Set<Pool> heldPools = Set.of();
    private Set<QueueInfo> heldQueues = Set.of();

    ReservationMessages(GangCache gangs, SchedulingQueue schedulingQueue, PostponedReservations postponed) {
        this.postponed = postponed;
        this.gangs = gangs;
        this.schedulingQueue = schedulingQueue;
    }

    /** Empty if no reservation affects the gang. */
    String messageFor(Gang gang, PendingBucket bucket) {
        Reservation own = gang.hold().reservation();
        if (own != null) {
            return own.assignments().isEmpty()
                    ? "capability is reserved for it as other jobs end"
                    : "nodes are reserved for it as other jobs end";
        }
        if (bucket.waitsForCapacity() && postponed.contains(gang)) {
            return "its reservation is put off, since reservations may idle these nodes for only a tenth of any day";
        }
        if (bucket.waitsForCapacity() && ReservationState.of(gang).reservation != null) {
            return "its reservation is suspended until the long-running pods in its way have ended";
        }
        if (bucket.waitsFor(WaitReason.Code.QUEUE_AT_CAPABILITY)) {
            return !heldQueues.isEmpty()
                            && bucket.signature().queue().pathToRoot().stream()
                                    .anyMatch(queue -> heldQueues.contains(queue)
                                            && !queue.capability().isEmpty())
                    ? "some is reserved for a gang that has waited long"
                    : "";
        }
        return !heldPools.isEmpty() && bucket.waitsForCapacity() && !Collections.disjoint(heldPools, bucket.pools())
                ? "some nodes are reserved for a gang that has waited long"
                : "";
    }

    /**
     * Returns true if other pools or queues have reservations now. The gangs whose message changes are then marked
     * dirty.
     */
    boolean refresh(List<Gang> holders) {
        Set<Pool> pools = holders.stream()
                .flatMap(gang -> requireNonNull(gang.hold().reservation()).assignments().stream())
                .flatMap(assignment -> Stream.ofNullable(assignment.node().pool()))
                .collect(Collectors.toSet());
        Set<QueueInfo> queues = holders.stream()
                .flatMap(gang -> requireNonNull(gang.queue()).pathToRoot().stream())
                .collect(Collectors.toSet());
        if (pools.equals(heldPools) && queues.equals(heldQueues)) {
            return false;
        }
        heldPools = pools;
        heldQueues = queues;
        schedulingQueue.all().stream()
                .filter(PendingBucket::waitsForCapacity)
                .forEach(bucket -> bucket.gangs().stream()
                        .map(JobOrderKey::gang)
                        .filter(gang -> !messageFor(gang, bucket).equals(ReservationState.of(gang).message))
                        .forEach(gangs::markDirty));
        return true;
    }
}
