package io.merapi.scheduler.pastuse.waiting;

import static java.util.Objects.requireNonNull;

import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.ClusterEvent;
import io.merapi.scheduler.cache.ClusterEventCounters;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.feature.ClusterScanRateLimiter;
import io.merapi.scheduler.feature.CurrentCycle;
import io.merapi.scheduler.pastuse.QueueStandings;
import io.merapi.scheduler.pastuse.Standing;
import io.merapi.scheduler.pastuse.TurnMargin;
import io.merapi.scheduler.pastuse.waiting.CompetingQueues.Backlog;
import io.merapi.scheduler.pastuse.waiting.CompetingQueues.Demand;
import io.merapi.scheduler.queueing.PendingBucket;
import io.merapi.scheduler.queueing.SchedulingQueue;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.LongConsumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Puts off a gang's reservation while it is another queue's turn by past use. A reservation takes capacity whatever the
 * order of queues, so if every queue with a backlog could have one, they would all get the same.
 */
public final class ReservationTurns {
    /** Busy queues overtake each other all the time. A queue that is ahead by less than this may still reserve. */
    private static final double TOLERANCE = 0.02;

    /** The patience is this part of the half-life, which makes 6 hours for 7 days. */
    private static final int HALF_LIFE_PER_PATIENCE = 28;

    /** The first gang of a queue whose reservation is put off. */
    private record PutOff(Gang gang, Instant since) {}

    private final ClusterCache cache;
    private final SchedulingQueue schedulingQueue;
    private final @Nullable QueueStandings standings;
    private final Map<QueueInfo, PutOff> firstPutOff = new HashMap<>();
    private final Map<Gang, QueueInfo> queueOfPutOff = new HashMap<>();
    private final RecentBacklogs recent = new RecentBacklogs();
    private final ClusterEventCounters.Subscription events;
    private @Nullable CompetingQueues lastSeen;

    /** Without {@code standings}, no reservation is put off. */
    public ReservationTurns(ClusterCache cache, SchedulingQueue schedulingQueue, @Nullable QueueStandings standings) {
        this.cache = cache;
        this.schedulingQueue = schedulingQueue;
        this.standings = standings;
        this.events = cache.events().subscribe(ClusterEvent.PODS_OR_LAYOUT);
    }

    /** The result is right until any gang is placed or begins to wait. */
    public Round newRound(ClusterScanRateLimiter payer, CurrentCycle cycle) {
        return new Round(units -> payer.spend(units, cycle));
    }

    /** Whether time has passed after which a gang that was put off may have its reservation. */
    public boolean expire(CurrentCycle cycle) {
        return recent.expire(cycle) && !firstPutOff.isEmpty();
    }

    public void wakeAtFirstEnd(CurrentCycle cycle) {
        if (!firstPutOff.isEmpty()) {
            recent.wakeAtFirstEnd(cycle);
        }
    }

    /** Called when the gang no longer waits for a reservation. */
    public void forget(Gang gang) {
        QueueInfo queue = queueOfPutOff.isEmpty() ? null : queueOfPutOff.remove(gang);
        if (queue != null) {
            firstPutOff.remove(queue);
        }
    }

    /** Whether the bucket's gang must wait for gangs of its own queue, because its pools cannot hold both. */
    public boolean followsOwnQueue(PendingBucket bucket) {
        if (standings == null
                || !standings.settings().appliesTo(bucket.signature().queue().name())) {
            return false;
        }
        Demand demand = demandOf(bucket);
        return demand.isInTheWayOf(demand.sizeOf(bucket));
    }

    /**
     * The queues that have used clearly more than the bucket's, and wait with smaller gangs than any of its queue.
     * They refill their own nodes whatever the order of queues, so the bucket's queue can catch up only by reserving those.
     */
    public Set<QueueInfo> queuesThatOwe(PendingBucket bucket) {
        QueueStandings known = standings;
        if (known == null || !CompetingQueues.competes(bucket)) {
            return Set.of();
        }
        if (events.take() || lastSeen == null) {
            lastSeen = new CompetingQueues(schedulingQueue, known);
        }
        CompetingQueues queues = lastSeen;
        Demand demand = demandOf(bucket);
        long smallest = queues.smallestOf(demand).orElse(demand.sizeOf(bucket));
        return queues.against(demand)
                .filter(other ->
                        other.smallest() < smallest && queues.exceeds(other.demand(), demand.queue(), 1 + TOLERANCE))
                .map(other -> other.demand().queue())
                .collect(Collectors.toCollection(HashSet::new));
    }

    Demand demandOf(PendingBucket bucket) {
        return Demand.of(bucket, requireNonNull(standings));
    }

    /** Answers for the gangs that wait at one moment. */
    public final class Round {
        private @Nullable CompetingQueues competing;
        private final Map<PendingBucket, Boolean> othersTurn = new HashMap<>();

        private final LongConsumer scanCost;

        private Round(LongConsumer scanCost) {
            this.scanCost = scanCost;
        }

        public boolean putsOff(Gang gang, PendingBucket bucket) {
            return putsOff(gang, bucket, followsOwnQueue(bucket));
        }

        boolean putsOff(Gang gang, PendingBucket bucket, boolean follows) {
            QueueStandings known = standings;
            if (known == null
                    || !CompetingQueues.competes(bucket)
                    || !othersTurn.computeIfAbsent(bucket, _ -> isOthersTurn(bucket, follows, known))) {
                return false;
            }
            recent.follow(competing(known).all());
            QueueInfo queue = bucket.signature().queue();
            if (!firstPutOff.containsKey(queue)) {
                forget(gang);
                firstPutOff.put(queue, new PutOff(gang, cache.now()));
                queueOfPutOff.put(gang, queue);
            }
            PutOff first = firstPutOff.getOrDefault(queue, new PutOff(gang, cache.now()));
            Duration patience = known.settings().halfLife().dividedBy(HALF_LIFE_PER_PATIENCE);
            return !first.gang().equals(gang)
                    || first.since().plus(patience).isAfter(cache.now())
                    || isCapacityWithQueuesThatUsedLess(Demand.of(bucket, known), known);
        }

        /** Whether another queue waits for some of the same capacity. */
        public boolean isContested(PendingBucket bucket) {
            QueueStandings known = standings;
            return known != null
                    && competing(known)
                            .against(Demand.of(bucket, known))
                            .findAny()
                            .isPresent();
        }

        private CompetingQueues competing(QueueStandings known) {
            if (competing == null) {
                scanCost.accept(schedulingQueue.waitingForCapacity().size());
                competing = new CompetingQueues(schedulingQueue, known);
                recent.observe(competing.all(), cache.now());
            }
            return competing;
        }

        /**
         * A queue that has used less may be waiting with larger gangs only. Then the capacity would not go to that
         * queue, but to any gang that is smaller than this one, and the reservation is needed against those.
         */
        private boolean isOthersTurn(PendingBucket bucket, boolean follows, QueueStandings known) {
            CompetingQueues queues = competing(known);
            Demand demand = Demand.of(bucket, known);
            long size = demand.sizeOf(bucket);
            boolean mayBeOvertaken =
                    queues.all().stream().anyMatch(other -> other.smallest() < size && demand.overlaps(other.demand()));
            Stream<Backlog> justStarted = recent.stream()
                    .filter(other -> queues.takeTurns(demand, other.demand())
                            && other.demand().isInTheWayOf(size));
            return Stream.concat(queues.against(demand), justStarted)
                    .filter(other -> !mayBeOvertaken || other.smallest() <= size)
                    .anyMatch(other -> hasUsedTooMuch(demand, size, follows, other, known)
                            && !known.isEntitled(demand.queue(), other.demand().queue(), bucket.requested()));
        }

        /** A large gang takes its turn from smaller ones a little late, and hands it back a little late. */
        private static boolean hasUsedTooMuch(
                Demand demand, long size, boolean follows, Backlog other, QueueStandings known) {
            Standing own = known.of(demand.queue(), other.demand().queue(), demand.measure());
            Standing theirs = known.of(other.demand().queue(), demand.queue(), demand.measure());
            double capacity = (double) demand.measure().capacityOf(demand.pools());
            double larger = (size - other.smallest()) / capacity;
            if (own.hasUsedNothing() || theirs.hasUsedNothing()) {
                return !own.hasUsedNothing();
            }
            double allowedLead;
            if (larger < 0 && other.demand().isInTheWayOf(other.smallest())) {
                allowedLead = -TurnMargin.toEnd(known, theirs, own, -larger);
            } else if (follows) {
                allowedLead = TurnMargin.toEnd(known, own, theirs, larger);
            } else {
                allowedLead = TOLERANCE * Math.max(0, 1 - 2 * size / capacity) * theirs.past()
                        - TurnMargin.toBegin(known, own, theirs, larger);
            }
            return own.past() > theirs.past() + allowedLead;
        }

        /**
         * Whether most of what other queues have in the pools is with queues that have used less. If it is not, waiting
         * any longer serves no one: the queue that goes first cannot use the capacity, or this queue's own small gangs
         * keep it from ever falling behind.
         */
        private boolean isCapacityWithQueuesThatUsedLess(Demand demand, QueueStandings known) {
            long balance = 0;
            for (QueueInfo other : cache.queues().all()) {
                if (!other.activeGangs().isEmpty() && known.areComparable(demand.queue(), other)) {
                    long used = demand.measure().usedBy(other, demand.pools());
                    balance += competing(known).exceeds(demand, other, 1 + TOLERANCE) ? used : -used;
                }
            }
            return balance > 0;
        }
    }
}
