package io.merapi.scheduler.reservation;

import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.pastuse.waiting.FollowingReservations;
import io.merapi.scheduler.queueing.PendingBucket;
import java.util.List;
import java.util.stream.Stream;

/** Which waiting gangs may take capacity that is reserved for others. */
public final class ReservedCapacityAccess {
    private final ReservationHolders reservationHolders;
    private final UserPrecedence users;
    private final FollowingReservations following;

    ReservedCapacityAccess(
            ReservationHolders reservationHolders, UserPrecedence users, FollowingReservations following) {
        this.reservationHolders = reservationHolders;
        this.users = users;
        this.following = following;
    }

    /** The holders whose reservations the bucket's first gang may ignore. */
    public List<Gang> ignorableBy(PendingBucket bucket) {
        List<Gang> ignorable = reservationHolders.ignorableBy(bucket);
        List<Gang> overtaken = reservationHolders.size() == 0 ? List.of() : users.overtakenBy(bucket);
        return overtaken.isEmpty()
                ? ignorable
                : Stream.concat(ignorable.stream(), overtaken.stream())
                        .distinct()
                        .toList();
    }

    /** The holders whose reservations the bucket's first gang must respect. */
    public List<Gang> bindingOn(PendingBucket bucket) {
        List<Gang> ignorable = ignorableBy(bucket);
        return reservationHolders.all().stream()
                .filter(holder -> !ignorable.contains(holder))
                .toList();
    }

    /** Whether the bucket may be able to use capacity that is reserved. */
    public boolean mayIgnoreSome(PendingBucket bucket) {
        return reservationHolders.size() > 0
                && (bucket.signature().urgent()
                        || following.anyIgnorableBy(bucket.signature().queue())
                        || reservationHolders.get(bucket.first()) != null
                        || !bucket.signature().queue().guarantee().isZero()
                        || reservationHolders
                                .competingInQueue(bucket)
                                .anyMatch(holder -> users.mayOvertake(bucket, holder)));
    }

    /** Whether a waiting gang of another user may take the holder's capacity. */
    boolean mayBeOvertaken(Gang holder) {
        return users.overtakersOf(holder).anyMatch(PendingBucket::waitsForCapacity);
    }
}
