package io.merapi.scheduler.pastuse.waiting;

import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.ClusterEvent;
import io.merapi.scheduler.cache.ClusterEventCounters;
import io.merapi.scheduler.cache.FeatureStates;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.facts.podgroup.PodGroupStatusFacts;
import io.merapi.scheduler.feature.ClusterScanRateLimiter;
import io.merapi.scheduler.feature.CurrentCycle;
import io.merapi.scheduler.pastuse.QueueRanking;
import io.merapi.scheduler.pastuse.QueueStandings;
import io.merapi.scheduler.pastuse.waiting.CompetingQueues.Backlog;
import io.merapi.scheduler.pastuse.waiting.CompetingQueues.Demand;
import io.merapi.scheduler.queueing.PendingBucket;
import io.merapi.scheduler.queueing.SchedulingQueue;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Says in a waiting PodGroup's condition that its queue is behind others by past use. The message has no figure and
 * names no queue, and is reviewed only when pods or queues change, so decay alone causes no write.
 */
public final class PastUseMessages {
    private static final String BEHIND = "queues that have used less for their weight go first";

    /** Queues that take turns overtake each other all the time. The message stays until one is clearly first. */
    private static final double CLEARLY_FIRST = 0.8;

    /** A larger backlog keeps the message for a second for each of its gangs, to keep the writes to about one a second. */
    private static final int SMALL_BACKLOG = 16;

    private static final class GangMessage implements FeatureStates.State {
        boolean behind;

        static GangMessage of(Gang gang) {
            return gang.featureStates().get(GangMessage.class, GangMessage::new);
        }
    }

    private final ClusterCache cache;
    private final SchedulingQueue schedulingQueue;
    private final @Nullable QueueStandings standings;
    private final ClusterEventCounters.Subscription events;
    private final ClusterScanRateLimiter limiter = new ClusterScanRateLimiter();

    /** The demands that have the message, and when each was last found to be behind. */
    private Map<Demand, Instant> behind = Map.of();

    private Instant reviewAt = Instant.MAX;
    private boolean resumed;

    /** Without {@code standings}, no gang gets the message. */
    public PastUseMessages(ClusterCache cache, SchedulingQueue schedulingQueue, @Nullable QueueStandings standings) {
        this.cache = cache;
        this.schedulingQueue = schedulingQueue;
        this.standings = standings;
        this.events = cache.events().subscribe(ClusterEvent.PODS_OR_LAYOUT);
    }

    /** Empty if past use is not why the gang waits. */
    public static String of(Gang gang) {
        return GangMessage.of(gang).behind ? BEHIND : "";
    }

    public void reconcile(Gang gang) {
        PendingBucket bucket = schedulingQueue.bucketOf(gang);
        GangMessage.of(gang).behind = standings != null
                && bucket != null
                && !behind.isEmpty()
                && CompetingQueues.competes(bucket)
                && behind.containsKey(Demand.of(bucket, standings));
    }

    /** Returns true if the message of any gang has changed. Those gangs are marked dirty. */
    public boolean update(CurrentCycle cycle) {
        QueueStandings known = standings;
        if (known == null) {
            return false;
        }
        if (!resumed) {
            resumed = true;
            return resume(known, cycle.now());
        }
        boolean due = (events.hasNew() || !reviewAt.isAfter(cycle.now()))
                && !(schedulingQueue.all().size() < 2 && behind.isEmpty());
        boolean changed = due && limiter.isAvailable(cycle) && review(known, cycle);
        if (!reviewAt.equals(Instant.MAX)) {
            cycle.wakeBy(reviewAt);
        }
        return changed;
    }

    /** A new scheduler keeps the messages that the last one wrote, so that a restart alone causes no write either. */
    private boolean resume(QueueStandings known, Instant now) {
        events.markHandled();
        behind = new HashMap<>();
        schedulingQueue.all().stream()
                .filter(bucket -> CompetingQueues.competes(bucket) && hasStoredMessage(bucket.first()))
                .forEach(bucket -> behind.put(Demand.of(bucket, known), now));
        return markDirty(behind.keySet(), known);
    }

    private static boolean hasStoredMessage(Gang gang) {
        PodGroupStatusFacts status = gang.statusWrites().expected();
        return status != null
                && status.conditions().stream()
                        .anyMatch(condition -> condition.message().contains(BEHIND));
    }

    private boolean review(QueueStandings known, CurrentCycle cycle) {
        events.markHandled();
        reviewAt = Instant.MAX;
        limiter.spend(schedulingQueue.waitingForCapacity().size(), cycle);
        var queues = new CompetingQueues(schedulingQueue, known);
        var ranking = new QueueRanking<>(
                known, queues.all().stream().map(Backlog::demand).toList(), Demand::queue, Demand::measure);
        Map<Demand, Instant> before = behind;
        behind = new HashMap<>();
        for (Backlog backlog : queues.all()) {
            Demand demand = backlog.demand();
            Instant last = before.get(demand);
            if (ranking.exceededBy(demand.queue(), demand.measure(), last == null ? 1 : CLEARLY_FIRST)
                    .anyMatch(other -> {
                        limiter.spend(1, cycle);
                        return queues.takeTurns(demand, other);
                    })) {
                behind.put(demand, cycle.now());
            } else if (last != null && backlog.gangs() > SMALL_BACKLOG) {
                keepUntil(demand, last, last.plusSeconds(backlog.gangs()), cycle.now());
            }
        }
        Set<Demand> changed = new HashSet<>(behind.keySet());
        before.keySet().stream().filter(demand -> !changed.remove(demand)).forEach(changed::add);
        return markDirty(changed, known);
    }

    private boolean markDirty(Set<Demand> changed, QueueStandings known) {
        if (!changed.isEmpty()) {
            schedulingQueue.all().stream()
                    .filter(bucket -> CompetingQueues.competes(bucket) && changed.contains(Demand.of(bucket, known)))
                    .forEach(bucket ->
                            bucket.gangs().forEach(key -> cache.gangs().markDirty(key.gang())));
        }
        return !changed.isEmpty();
    }

    private void keepUntil(Demand demand, Instant lastBehind, Instant end, Instant now) {
        if (end.isAfter(now)) {
            behind.put(demand, lastBehind);
            reviewAt = end.isBefore(reviewAt) ? end : reviewAt;
        }
    }
}
