package io.merapi.scheduler.pastuse.waiting;

import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.ClusterEvent;
import io.merapi.scheduler.cache.ClusterEventCounters;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.feature.ClusterScanRateLimiter;
import io.merapi.scheduler.feature.CurrentCycle;
import io.merapi.scheduler.pastuse.waiting.CompetingQueues.Demand;
import io.merapi.scheduler.queueing.PendingBucket;
import io.merapi.scheduler.queueing.SchedulingQueue;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;

/**
 * The reservations of gangs that can only follow gangs of their own queue, because their pools cannot hold both. Such a
 * reservation hands the nodes from one large gang to the next, and lasts only for as long as the queue's turn does.
 */
public final class FollowingReservations {
    /** {@code used} is what the queue had in the pools when it reserved, and {@code size} what the gang needs. */
    private record Following(Demand demand, long used, long size) {}

    private final SchedulingQueue schedulingQueue;
    private final ReservationTurns turns;
    private final Map<Gang, Following> byHolder = new LinkedHashMap<>();
    private final ClusterEventCounters.Subscription events;
    private final ClusterScanRateLimiter limiter = new ClusterScanRateLimiter();

    public FollowingReservations(ClusterCache cache, SchedulingQueue schedulingQueue, ReservationTurns turns) {
        this.schedulingQueue = schedulingQueue;
        this.turns = turns;
        this.events = cache.events().subscribe(ClusterEvent.PODS_OR_LAYOUT);
    }

    /** Called when the gang has got a reservation. One that is only renewed stays what it was. */
    public void reserved(Gang gang, PendingBucket bucket, boolean renewed) {
        if (turns.followsOwnQueue(bucket)) {
            Demand demand = turns.demandOf(bucket);
            byHolder.put(gang, new Following(demand, demand.used(), demand.sizeOf(bucket)));
        } else if (!renewed) {
            forget(gang);
        }
    }

    public void forget(Gang gang) {
        byHolder.remove(gang);
    }

    public boolean anyIgnorableBy(QueueInfo queue) {
        return !byHolder.isEmpty() && byHolder.keySet().stream().anyMatch(holder -> isIgnorableBy(queue, holder));
    }

    /**
     * Whether that queue may ignore the holder's reservation. The pods that the holder follows will leave all that it
     * needs, so until the first of them ends, nothing that comes free has to stand idle.
     */
    public boolean isIgnorableBy(QueueInfo queue, Gang holder) {
        Following following = byHolder.get(holder);
        return following != null
                && !queue.equals(following.demand().queue())
                && following.used() >= following.size()
                && following.demand().used() >= following.used();
    }

    /** A holder whose reservation would be put off if it were asked for now. */
    public Optional<Gang> whoseTurnIsOver(CurrentCycle cycle) {
        if (byHolder.isEmpty() || !events.hasNew() || !limiter.isAvailable(cycle)) {
            return Optional.empty();
        }
        ReservationTurns.Round round = turns.newRound(limiter, cycle);
        for (Gang holder : byHolder.keySet()) {
            PendingBucket bucket = schedulingQueue.bucketOf(holder);
            if (bucket != null && holder.hold().reservation() != null && round.putsOff(holder, bucket, true)) {
                return Optional.of(holder);
            }
        }
        events.markHandled();
        return Optional.empty();
    }
}
