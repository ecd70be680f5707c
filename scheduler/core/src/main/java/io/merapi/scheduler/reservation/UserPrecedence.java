package io.merapi.scheduler.reservation;

import static java.util.Objects.requireNonNull;

import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.Reservation;
import io.merapi.scheduler.facts.podgroup.HoldAnnotation;
import io.merapi.scheduler.framework.JobOrderKey;
import io.merapi.scheduler.placement.Placer;
import io.merapi.scheduler.queueing.PendingBucket;
import io.merapi.scheduler.queueing.SchedulingQueue;
import io.merapi.scheduler.queueing.UserRank;
import io.merapi.scheduler.resources.ResourceVector;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Keeps reservations in line with the order of users. A reservation holds capacity for its queue. Within the queue, a
 * gang of a user who has used less may take that capacity, and may take the reservation over once it starves too.
 */
final class UserPrecedence {
    private final Placer placer;
    private final SchedulingQueue schedulingQueue;
    private final ReservationHolders holders;

    /** For each reservation, the buckets that have been requeued because they may overtake it. */
    private final Map<Reservation, Set<PendingBucket>> requeued = new HashMap<>();

    /** For each reservation, how much of its user's resource went to gangs that overtook it. */
    private final Map<Reservation, Long> overtaken = new HashMap<>();

    UserPrecedence(Placer placer, SchedulingQueue schedulingQueue, ReservationHolders holders) {
        this.placer = placer;
        this.schedulingQueue = schedulingQueue;
        this.holders = holders;
    }

    /** Whether the first gang has the better right to its queue's reservation. */
    boolean outranks(Gang gang, Gang other) {
        JobOrderKey own = schedulingQueue.keyOf(gang);
        JobOrderKey theirs = schedulingQueue.keyOf(other);
        return own != null
                && theirs != null
                && own.priority() >= theirs.priority()
                && UserRank.of(own).isAheadOf(UserRank.of(theirs));
    }

    /** Whether users who have used more than the gang's user wait in its queue, and would get what is not reserved for it. */
    boolean isOwed(Gang gang) {
        PendingBucket own = schedulingQueue.bucketOf(gang);
        return own != null
                && schedulingQueue
                        .bucketsOf(own.signature().queue(), own.user()::isAheadOf)
                        .anyMatch(
                                other -> other.waitsForCapacity() && !Collections.disjoint(other.pools(), own.pools()));
    }

    /**
     * The users who have used more than the bucket's, and wait with smaller gangs. They refill their own nodes whatever
     * the order of users, so the bucket's user can catch up only by reserving those.
     */
    Set<String> usersThatOwe(PendingBucket bucket) {
        UserRank own = bucket.user();
        return schedulingQueue
                .bucketsOf(bucket.signature().queue(), own::isAheadOf)
                .filter(other -> other.waitsForCapacity()
                        && other.requested().get(own.resource())
                                < bucket.requested().get(own.resource()))
                .map(other -> other.first().user())
                .collect(Collectors.toSet());
    }

    /**
     * Whether an equal gang of the same user has a suspended reservation. This one would meet the same long-running pods, and
     * only spend the idle time that the user needs in order to catch up.
     */
    boolean followsSuspended(Gang gang, PendingBucket bucket) {
        HoldAnnotation first = ReservationState.of(bucket.first()).reservation;
        return first != null && first.suspended() && isOwed(gang);
    }

    boolean mayOvertake(PendingBucket bucket, Gang holder) {
        JobOrderKey theirs = schedulingQueue.keyOf(holder);
        return theirs != null
                && bucket.user().mayOvertake(UserRank.of(theirs))
                && !bucket.firstKey().ready()
                && bucket.firstKey().priority() >= theirs.priority();
    }

    /** The holders whose reservations the bucket's first gang may take. It takes none while it fits beside them. */
    List<Gang> overtakenBy(PendingBucket bucket) {
        List<Gang> behind = holders.all().stream()
                .filter(holder -> mayOvertake(bucket, holder))
                .toList();
        return behind.isEmpty()
                        || (bucket.minResources()
                                        .fitsIn(bucket.signature().request().minResources())
                                && fits(bucket))
                ? List.of()
                : behind;
    }

    private boolean fits(PendingBucket bucket) {
        return placer.attempt(bucket.signature().queue(), bucket.signature().request())
                .fits(bucket.first());
    }

    /** The waiting buckets that may take the holder's capacity. */
    Stream<PendingBucket> overtakersOf(Gang holder) {
        return Stream.ofNullable(schedulingQueue.keyOf(holder))
                .flatMap(key -> schedulingQueue.bucketsOf(
                        requireNonNull(holder.queue()), user -> user.mayOvertake(UserRank.of(key))))
                .filter(bucket -> mayOvertake(bucket, holder));
    }

    /** Whether one of those could start now. */
    boolean anyOvertakerFits(Gang holder) {
        return overtakersOf(holder)
                .filter(bucket -> bucket.waitReason() == null || bucket.waitsForCapacity())
                .anyMatch(this::fits);
    }

    /**
     * Counts a placement against the reservation that it overtook, and says whether the queue has now had as much as
     * was reserved. The reservation must end then, or the queue would keep its turn against the other queues.
     */
    boolean usesUp(PendingBucket bucket, Gang holder) {
        Reservation reservation = holder.hold().reservation();
        int resource = bucket.user().resource();
        return reservation != null
                && mayOvertake(bucket, holder)
                && holders.competing(bucket).anyMatch(holder::equals)
                && overtaken.merge(reservation, bucket.requested().get(resource), ResourceVector::sum)
                        >= reservation.amount().get(resource);
    }

    /** Requeues the buckets that have gained the right to overtake, and says whether there were any. */
    boolean requeueOvertakers() {
        Set<Reservation> present = new HashSet<>();
        boolean any = false;
        for (Gang holder : holders.all()) {
            Reservation reservation = requireNonNull(holder.hold().reservation());
            present.add(reservation);
            Set<PendingBucket> known = requeued.getOrDefault(reservation, Set.of());
            List<PendingBucket> overtakers =
                    overtakersOf(holder).filter(PendingBucket::waitsForCapacity).toList();
            for (PendingBucket bucket : overtakers) {
                // A reservation is made only when no waiting gang fits, so those of that time need no new try.
                if (requeued.containsKey(reservation) && !known.contains(bucket)) {
                    schedulingQueue.activate(bucket);
                    any = true;
                }
            }
            requeued.put(reservation, Set.copyOf(overtakers));
        }
        requeued.keySet().retainAll(present);
        overtaken.keySet().retainAll(present);
        return any;
    }
}
