package io.merapi.scheduler.pastuse;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.PodInfo;
import io.merapi.scheduler.cache.PodStage;
import io.merapi.scheduler.cache.Pool;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.facts.PodGroupFacts;
import io.merapi.scheduler.resources.ResourceVector;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.Comparator;
import org.jspecify.annotations.Nullable;

/**
 * Keeps one gang from reclaiming what past use has given to another queue. A queue that has used little goes first, and
 * so comes to have more than its share. If that could be reclaimed, its gangs would be evicted as soon as they start.
 *
 * <p>Nothing is stored when a gang starts, so a tenant has nothing to forge, and a turn outlasts a restart.
 */
public final class TurnProtection {
    /** A gang is protected for this long at most, so that one which never ends does not keep its turn for ever. */
    public static final Duration LONGEST_TURN = Duration.ofDays(1);

    /** A gang that starts this soon after its creation found the capacity idle. */
    private static final Duration NO_WAIT = Duration.ofMinutes(1);

    /** How far the time of a bind may be from when the usage record began to count the pod. */
    private static final double BIND_TIME_ERROR_SECONDS = 5;

    /**
     * A queue owes the victim no turn unless it has had as much as the victim for this part of the lookahead, which
     * makes a minute for a half-life of 7 days.
     */
    private static final double LEAST_USE = 0.002;

    private final ClusterCache cache;
    private final QueueStandings standings;
    private final Gang reclaimer;
    private final QueueInfo queue;
    private final ResourceVector requested;
    private final Collection<Pool> pools;
    private final UseMeasure measure;

    /** The reclaimer, a gang of {@code queue}, asks for these resources in these pools. */
    public TurnProtection(
            ClusterCache cache,
            QueueStandings standings,
            Gang reclaimer,
            QueueInfo queue,
            ResourceVector requested,
            Collection<Pool> pools) {
        this.cache = cache;
        this.standings = standings;
        this.reclaimer = reclaimer;
        this.queue = queue;
        this.requested = requested;
        this.pools = pools;
        this.measure = standings.measureFor(requested, pools);
    }

    /** Whether the reclaimer must respect a reservation of that amount, because it is the other queue's turn. */
    public boolean protectsReservation(QueueInfo other, ResourceVector amount) {
        if (!mustTakeTurnsWith(other)) {
            return false;
        }
        Standing own = standings.of(queue, other, measure);
        Standing theirs = standings.of(other, queue, measure);
        return !own.hasUsedNothing() && theirs.past() <= own.past() + allowedLead(theirs, own, amount);
    }

    private double allowedLead(Standing theirs, Standing own, ResourceVector gang) {
        long larger = gang.get(measure.resource()) - requested.get(measure.resource());
        return TurnMargin.toEnd(standings, theirs, own, (double) larger / measure.capacityOf(pools));
    }

    /** Until when the victim, whose pods are charged to that queue, keeps them. Null if it may lose them now. */
    public @Nullable Instant protectsUntil(Gang victim, QueueInfo victimQueue) {
        if (!mustTakeTurnsWith(victimQueue)
                || standings.of(queue, victimQueue, measure).hasUsedNothing()) {
            return null;
        }
        // A gang that has grown is judged by its newest pod, since the older ones may have been within its share.
        Instant start = victim.pods().in(PodStage.PLACED).stream()
                .map(PodInfo::boundAt)
                .max(Comparator.naturalOrder())
                .filter(bound -> bound.isBefore(cache.now()))
                .orElse(cache.now());
        Instant end = requireNonNullElse(victim.lifecycle().startedAt(), start).plus(LONGEST_TURN);
        return end.isAfter(cache.now()) && !onlyBorrowed(victim, start) && wentFirst(victim, victimQueue, start)
                ? end
                : null;
    }

    private boolean mustTakeTurnsWith(QueueInfo other) {
        return standings.areComparable(queue, other) && !standings.isEntitled(queue, other, requested) && !isService();
    }

    /** A service, such as a Deployment, always has much past use, and is of no use if it runs only in turns. */
    private boolean isService() {
        return reclaimer.pods().waiting().values().stream().anyMatch(pods -> reclaimer.runsForEver(pods.first()));
    }

    /** Whether the victim took idle capacity before the reclaimer existed. */
    private boolean onlyBorrowed(Gang victim, Instant start) {
        PodGroupFacts group = victim.facts();
        return group == null
                || (start.isBefore(group.created().plus(NO_WAIT))
                        && requireNonNull(reclaimer.facts()).created().isAfter(start));
    }

    /**
     * Whether the victim's queue was before the reclaimer's when the victim started. The standings of that time are not
     * kept. They are worked out as if both queues had used ever since what they use now.
     */
    private boolean wentFirst(Gang victim, QueueInfo victimQueue, Instant start) {
        Standing own = standings.of(queue, victimQueue, measure);
        Standing theirs = standings.of(victimQueue, queue, measure);
        double since = standings.decayedSeconds(Duration.between(start, cache.now()));
        double ownThen = own.past() - own.rate() * since;
        double theirsThen = theirs.past() - theirs.rate() * (since + BIND_TIME_ERROR_SECONDS);
        double size = (double) victim.used().get(measure.resource()) / standings.capacity(measure);
        double lookahead = standings.lookaheadSeconds();
        if (ownThen <= own.rate() * BIND_TIME_ERROR_SECONDS + size / own.weight() * lookahead * LEAST_USE) {
            return false;
        }
        double theirOtherUse = standings.presentUse(victimQueue, queue, measure) - size / theirs.weight();
        double lead = couldHaveGoneInstead(victim, start)
                ? TurnMargin.toEnd(standings, theirs, own, 1)
                : allowedLead(theirs, own, victim.used());
        return theirsThen <= ownThen + lead
                || theirsThen + theirOtherUse * lookahead
                        <= ownThen + standings.presentUse(queue, victimQueue, measure) * lookahead;
    }

    /**
     * Whether the reclaimer's queue was waiting when the victim started, and would have fitted in its place. The victim
     * then almost surely went first by the order of queues, so it gets the largest margin for the error in the standings.
     */
    private boolean couldHaveGoneInstead(Gang victim, Instant start) {
        return requested.get(measure.resource()) <= victim.used().get(measure.resource())
                && (standings.waits().hasWaitedSince(queue, start)
                        || !requireNonNull(reclaimer.facts()).created().isAfter(start));
    }
}
