package io.merapi.scheduler.reservation;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.ClusterEvent;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.Reservation;
import io.merapi.scheduler.cache.WaitReason;
import io.merapi.scheduler.facts.podgroup.HoldAnnotation;
import io.merapi.scheduler.feature.ClusterScanRateLimiter;
import io.merapi.scheduler.feature.CurrentCycle;
import io.merapi.scheduler.pastuse.waiting.FollowingReservations;
import io.merapi.scheduler.pastuse.waiting.ReservationTurns;
import io.merapi.scheduler.placement.Placer;
import io.merapi.scheduler.queueing.PendingBucket;
import io.merapi.scheduler.reservation.ReservationHolders.Purpose;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Makes and ends one reservation. Its callers decide which gang is due one. */
final class Reserver {
    private static final Duration RETRY = Duration.ofMinutes(1);

    private final ClusterCache cache;
    private final Placer placer;
    private final ReservationHolders reservationHolders;
    private final SuspendedReservations suspended;
    private final UserPrecedence users;
    private final ReservationTurns turns;
    private final FollowingReservations following;
    private final ClusterScanRateLimiter limiter;
    private final Duration holdFor;
    private final Map<PendingBucket, Instant> failed = new HashMap<>();

    Reserver(
            ClusterCache cache,
            Placer placer,
            ReservationHolders reservationHolders,
            SuspendedReservations suspended,
            UserPrecedence users,
            ReservationTurns turns,
            FollowingReservations following,
            ClusterScanRateLimiter limiter,
            Duration holdFor) {
        this.cache = cache;
        this.placer = placer;
        this.reservationHolders = reservationHolders;
        this.suspended = suspended;
        this.users = users;
        this.turns = turns;
        this.following = following;
        this.limiter = limiter;
        this.holdFor = holdFor;
    }

    /** Says whether it found enough. It may take what is reserved for the {@code ignorable} holders. */
    boolean reserve(Gang gang, PendingBucket bucket, List<Gang> ignorable, CurrentCycle cycle) {
        ReservationState state = ReservationState.of(gang);
        HoldAnnotation annotation = requireNonNullElse(
                state.reservation, new HoldAnnotation(HoldAnnotation.Cause.RESERVATION, cycle.now(), 0));
        var planner = new ReservationPlanner(
                cache,
                placer,
                gang,
                bucket.signature().request(),
                requireNonNullElse(annotation.longRunningBefore(), Instant.MIN));
        limiter.spend(planner.scanCost(), cycle);
        if (turns.followsOwnQueue(bucket) && turns.newRound(limiter, cycle).isContested(bucket)) {
            planner.preferOwnQueue();
        } else {
            planner.preferPodsOf(turns.queuesThatOwe(bucket), users.usersThatOwe(bucket));
        }
        Reservation reservation;
        try (var _ = ReservationAction.simulateRemove(ignorable)) {
            reservation = planner.reserve(bucket.waitsFor(WaitReason.Code.QUEUE_AT_CAPABILITY));
        }
        if (reservation != null) {
            gang.hold().setReservation(reservation);
            following.reserved(gang, bucket, state.reservation != null);
            state.reservation = annotation;
            reservationHolders.add(
                    gang,
                    new Purpose(bucket.signature().request(), bucket.pools()),
                    cycle.now().plus(holdFor));
            cache.gangs().markDirty(gang);
            cache.events().record(ClusterEvent.RESERVATION_CHANGED);
        }
        return reservation != null;
    }

    /** Frees the capacity. The annotation stays, so the gang may renew its reservation. */
    void drop(Gang gang) {
        if (gang.hold().reservation() != null || reservationHolders.get(gang) != null) {
            suspended.reservationEnded();
            failed.clear();
            cache.events().record(ClusterEvent.RESERVATION_CHANGED);
        }
        gang.hold().setReservation(null);
        reservationHolders.remove(gang);
    }

    /**
     * Called when a gang cannot have its reservation again. If that was ever suspended, the annotation stays, because
     * the number of suspensions decides how much the gang may idle.
     */
    void lose(Gang gang, CurrentCycle cycle) {
        following.forget(gang);
        HoldAnnotation annotation = requireNonNull(ReservationState.of(gang).reservation);
        ReservationState.of(gang).reservation =
                annotation.longRunningBefore() == null ? null : annotation.withSuspended(true);
        if (ReservationState.of(gang).reservation != null) {
            suspended.tried(gang, !reservationHolders.olderThan(gang).isEmpty(), cycle.now());
        }
    }

    /** Ends a reservation in favor of another user or queue. Unlike after {@link ReservationAction#revoke}, the holder waits its turn. */
    void giveWay(Gang holder, CurrentCycle cycle) {
        drop(holder);
        lose(holder, cycle);
        cache.gangs().markDirty(holder);
    }

    /** Whether the bucket found too little, with no reservation ended since. */
    boolean hasFailed(PendingBucket bucket) {
        return failed.containsKey(bucket);
    }

    void noteFailure(PendingBucket bucket, Instant now) {
        failed.putIfAbsent(bucket, now.plus(RETRY));
    }

    void expireFailures(Instant now) {
        failed.values().removeIf(retryAt -> !retryAt.isAfter(now));
    }
}
