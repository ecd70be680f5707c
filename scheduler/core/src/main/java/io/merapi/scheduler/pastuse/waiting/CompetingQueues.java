package io.merapi.scheduler.pastuse.waiting;

import io.merapi.scheduler.cache.Pool;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.cache.WaitReason;
import io.merapi.scheduler.pastuse.QueueStandings;
import io.merapi.scheduler.pastuse.UseMeasure;
import io.merapi.scheduler.queueing.AlikeBuckets;
import io.merapi.scheduler.queueing.PendingBucket;
import io.merapi.scheduler.queueing.SchedulingQueue;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** The queues that wait for free capacity at one moment, and which of them wait for the same. */
final class CompetingQueues {
    /** A queue that waits for a resource in some pools. */
    record Demand(QueueInfo queue, UseMeasure measure, List<Pool> pools) {
        static Demand of(PendingBucket bucket, QueueStandings standings) {
            return new Demand(
                    bucket.signature().queue(),
                    standings.measureFor(bucket.requested(), bucket.pools()),
                    bucket.pools());
        }

        /** What the queue has in these pools now. */
        long used() {
            return measure.usedBy(queue, pools);
        }

        /** Whether a gang of that size does not fit beside what the queue has in the pools, and needs much of that. */
        boolean isInTheWayOf(long size) {
            long used = used();
            return size > measure.capacityOf(pools) - used && used > size / 2;
        }

        long sizeOf(PendingBucket bucket) {
            return bucket.requested().get(measure.resource());
        }

        boolean overlaps(Demand other) {
            return measure.equals(other.measure) && !Collections.disjoint(pools, other.pools);
        }
    }

    /** The gangs behind one demand: how many they are, and the least that any asks for. */
    record Backlog(Demand demand, int gangs, long smallest) {}

    private final QueueStandings standings;
    private final Map<Demand, Backlog> backlogs = new LinkedHashMap<>();

    CompetingQueues(SchedulingQueue schedulingQueue, QueueStandings standings) {
        this.standings = standings;
        for (AlikeBuckets alike : schedulingQueue.waitingForCapacity()) {
            PendingBucket bucket = alike.any();
            if (competes(bucket)) {
                Demand demand = Demand.of(bucket, standings);
                long size = demand.sizeOf(bucket);
                backlogs.merge(
                        demand,
                        new Backlog(demand, alike.gangs(), size),
                        (a, b) -> new Backlog(demand, a.gangs() + b.gangs(), Math.min(a.smallest(), b.smallest())));
            }
        }
    }

    /** A gang that waits for anything else, such as its queue's capability, would not take capacity that is freed. */
    static boolean competes(PendingBucket bucket) {
        return bucket.waitsFor(WaitReason.Code.NOT_ENOUGH_RESOURCES);
    }

    Collection<Backlog> all() {
        return backlogs.values();
    }

    Optional<Long> smallestOf(Demand demand) {
        return Optional.ofNullable(backlogs.get(demand)).map(Backlog::smallest);
    }

    /** The backlogs of the queues with which this one takes turns by past use. */
    Stream<Backlog> against(Demand demand) {
        return all().stream().filter(other -> takeTurns(demand, other.demand()));
    }

    boolean takeTurns(Demand one, Demand other) {
        return standings.areComparable(one.queue(), other.queue()) && one.overlaps(other);
    }

    /** Whether the first queue's past use is more than that multiple of the other's. */
    boolean exceeds(Demand demand, QueueInfo other, double factor) {
        return standings
                .of(demand.queue(), other, demand.measure())
                .exceeds(standings.of(other, demand.queue(), demand.measure()), factor);
    }
}
