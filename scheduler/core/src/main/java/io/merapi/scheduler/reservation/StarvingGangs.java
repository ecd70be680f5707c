package io.merapi.scheduler.reservation;

import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.ClusterEvent;
import io.merapi.scheduler.cache.ClusterEventCounters;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.Pool;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.config.ActionSettings;
import io.merapi.scheduler.feature.ClusterScanRateLimiter;
import io.merapi.scheduler.feature.CurrentCycle;
import io.merapi.scheduler.framework.Framework;
import io.merapi.scheduler.pastuse.waiting.ReservationTurns;
import io.merapi.scheduler.queueing.PendingBucket;
import io.merapi.scheduler.queueing.SchedulingQueue;
import io.merapi.scheduler.queueing.UserRank;
import java.time.Instant;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Picks the starving gang that gets the next new reservation. */
public final class StarvingGangs {
    private static final int MAX_CONSIDERED = 200;

    private final ClusterCache cache;
    private final SchedulingQueue schedulingQueue;
    private final Reserver reserver;
    private final ReservationHolders reservationHolders;
    private final UserPrecedence users;
    private final ReservationTurns turns;
    private final PostponedReservations postponed;
    private final ClusterScanRateLimiter limiter;
    private final ActionSettings.ReservationSettings settings;
    private final ReservationMessages messages;
    private final StarvationTracker starving;
    private final ClusterEventCounters.Subscription events;

    /** A gang gets one new reservation in a cycle, so that one which it cannot keep is not made again and again. */
    private final Set<Gang> reservedInCycle = new HashSet<>();

    StarvingGangs(
            ClusterCache cache,
            Framework framework,
            SchedulingQueue schedulingQueue,
            Reserver reserver,
            ReservationHolders reservationHolders,
            UserPrecedence users,
            ReservationTurns turns,
            PostponedReservations postponed,
            ClusterScanRateLimiter limiter) {
        this.cache = cache;
        this.schedulingQueue = schedulingQueue;
        this.reserver = reserver;
        this.reservationHolders = reservationHolders;
        this.users = users;
        this.turns = turns;
        this.postponed = postponed;
        this.limiter = limiter;
        this.events = cache.events().subscribe(ReservationAction.EVENTS);
        this.starving = new StarvationTracker(cache.gangs(), framework);
        schedulingQueue.onStandingChanged(starving::standingChanged);
        this.messages = new ReservationMessages(cache.gangs(), schedulingQueue, postponed);
        this.settings = framework.config().actionSettings().reservation();
    }

    /**
     * Updates the gang's message and how long it has waited. A gang that is placed at its first turn is never tracked,
     * so it costs nothing here.
     *
     * @param owed whether it could reclaim, and waits for jobs to end instead. It is then due a reservation at once
     */
    public void track(Gang gang, @Nullable PendingBucket bucket, boolean owed, Instant now) {
        ReservationState.of(gang).message = bucket == null ? "" : messages.messageFor(gang, bucket);
        if (!starving.reconcile(
                gang,
                bucket == null ? UserRank.NONE : bucket.user(),
                bucket != null && bucket.waitsForCapacity() && settings.limit() > 0,
                owed,
                now)) {
            postponed.forget(gang);
        }
    }

    /**
     * Makes the next reservation that is due. {@code enqueue} is used instead for a group whose pods are not known.
     * Returns true if any gang was marked dirty.
     */
    public boolean reserveNext(CurrentCycle cycle, Predicate<Gang> enqueue) {
        cache.events().recordIf(starving.advance(cycle), ClusterEvent.RESERVATION_CHANGED);
        cache.events().recordIf(turns.expire(cycle), ClusterEvent.RESERVATION_CHANGED);

        List<QueueInfo> queues = starving.queues();
        if (!events.hasNew() || (!queues.isEmpty() && !limiter.isAvailable(cycle))) {
            return false;
        }
        if (users.requeueOvertakers()) {
            return true;
        }
        events.markHandled();
        reserver.expireFailures(cycle.now());
        Set<Pool> awaited = new HashSet<>();
        ReservationTurns.Round round = turns.newRound(limiter, cycle);
        for (QueueInfo queue : queues) {
            // At the limit, a gang can only take over a reservation of its own queue.
            if (reservationHolders.size() >= settings.limit() && !reservationHolders.anyIn(queue)) {
                continue;
            }
            limiter.spend(starving.usersIn(queue) / 16, cycle);
            for (Gang gang : starving.in(queue)
                    .filter(each -> ReservationState.of(each).reservation == null)
                    .limit(MAX_CONSIDERED)
                    .toList()) {
                PendingBucket bucket = schedulingQueue.bucketOf(gang);
                if (bucket != null
                        && !reservedInCycle.contains(gang)
                        && isEligible(gang, bucket, awaited)
                        && !round.putsOff(gang, bucket)
                        && tryReserve(gang, bucket, awaited, cycle, enqueue)) {
                    starving.reservedIn(queue);
                    if (ReservationState.of(gang).isReserving()) {
                        reservedInCycle.add(gang);
                    }
                    cache.events().record(ClusterEvent.RESERVATION_CHANGED);
                    return true;
                }
            }
        }
        boolean announced = messages.refresh(reservationHolders.all());
        return postponed.takeMarkedDirty() || announced;
    }

    private boolean isEligible(Gang gang, PendingBucket bucket, Set<Pool> awaited) {
        List<Gang> rivals = reservationHolders.competingInQueue(bucket).toList();
        return reservationHolders.size() - rivals.size() < settings.limit()
                && bucket.waitsForCapacity()
                && Collections.disjoint(awaited, bucket.pools())
                && rivals.stream()
                        .allMatch(holder -> holder.hold().reservation() != null && users.outranks(gang, holder));
    }

    private boolean tryReserve(
            Gang gang, PendingBucket bucket, Set<Pool> awaited, CurrentCycle cycle, Predicate<Gang> enqueue) {
        if (!gang.expectedPods().isVcjob()
                && !bucket.minResources().fitsIn(bucket.signature().request().minResources())) {
            return enqueue.test(gang);
        }
        if (postponed.postpones(gang, bucket, cycle.now()) || users.followsSuspended(gang, bucket)) {
            return false;
        }
        List<Gang> outranked = reservationHolders.competingInQueue(bucket).toList();
        if (!reserver.hasFailed(bucket) && reserver.reserve(gang, bucket, outranked, cycle)) {
            outranked.forEach(holder -> reserver.giveWay(holder, cycle));
            return true;
        }
        if (!reserver.hasFailed(bucket) && bucket.awaitsEnqueue() && enqueue.test(gang)) {
            return true;
        }
        reserver.noteFailure(bucket, cycle.now());
        // Other reservations may be why it found too little. Newer gangs may not reserve in its pools meanwhile, or its
        // turn would never come.
        if (reservationHolders.competing(bucket).anyMatch(holder -> !outranked.contains(holder))) {
            awaited.addAll(bucket.pools());
        }
        return false;
    }

    void cycleEnded() {
        reservedInCycle.clear();
    }
}
