package io.merapi.scheduler.preemption;

import io.merapi.api.WireValues;
import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.facts.PodGroupFacts;
import io.merapi.scheduler.placement.Placer;
import io.merapi.scheduler.queueing.PendingBucket;
import io.merapi.scheduler.reservation.StartTimeSimulation;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Collections;
import java.util.List;

/** Begins and ends the {@link ReclaimWait}s of gangs, and decides how long each lasts. */
public record ReclaimWaits(ClusterCache cache, Placer placer) {
    /** Running estimates can stretch a wait to this many times the configured one. Victims write their own. */
    private static final int MAX_STRETCH = 4;

    /** The time for a job that has reached its estimate to end and leave its nodes. */
    private static final Duration ESTIMATE_SLACK = Duration.ofMinutes(2);

    /**
     * Takes over the waits that an earlier scheduler wrote. Whoever may write a PodGroup can write the annotation, so
     * an end that the scheduler could not have chosen is moved to the nearest that it could.
     */
    public static void resume(ClusterCache cache) {
        Duration wait = cache.config().actionSettings().reclaimWait();
        for (Gang gang : cache.gangs().all()) {
            PodGroupFacts group = gang.facts();
            Instant written = group == null ? null : group.status().reclaimAfter();
            if (group != null && written != null) {
                Instant earliest = group.created().plus(wait);
                Instant latest = roundUp(cache.now().plus(wait.multipliedBy(MAX_STRETCH)), wait);
                ReclaimWait.of(gang)
                        .begin(gang, Collections.min(List.of(latest, Collections.max(List.of(earliest, written)))));
            }
        }
    }

    /** Whether the bucket's first gang may make a wasteful reclaim now. A guarantee is never waited for. */
    boolean isOver(PendingBucket bucket) {
        return configured().isZero()
                || ReclaimWait.of(bucket.first()).isOver(cache.now())
                || bucket.signature().queue().isGuaranteed(bucket.requested());
    }

    /**
     * Begins the wait of the bucket's gangs, unless it has begun, and returns the note for their wait reason. No
     * {@link EvictionPlanner} may be open, because the estimates are simulated on the cache.
     */
    String await(PendingBucket bucket) {
        Instant end = ReclaimWait.of(bucket.first()).end();
        if (end == null) {
            end = chooseEnd(bucket);
            for (var orderKey : bucket.gangs()) {
                ReclaimWait.of(orderKey.gang()).begin(orderKey.gang(), end);
                cache.gangs().markDirty(orderKey.gang());
            }
        }
        return "reclaiming now would idle more than it gives, so it first waits for jobs to end, until "
                + WireValues.formatTime(end);
    }

    /** Called when the bucket cannot reclaim. A wait that is over must not count against victims that start later. */
    void forgetIfOver(PendingBucket bucket) {
        if (ReclaimWait.of(bucket.first()).isOver(cache.now())) {
            for (var orderKey : bucket.gangs()) {
                ReclaimWait.of(orderKey.gang()).forget();
                cache.gangs().markDirty(orderKey.gang());
            }
        }
    }

    private Instant chooseEnd(PendingBucket bucket) {
        Gang gang = bucket.first();
        Instant plain = cache.now().plus(configured());
        Instant latest = cache.now().plus(configured().multipliedBy(MAX_STRETCH));
        Instant start = new StartTimeSimulation(cache, placer, cache.gangs().all())
                .of(List.of(
                        new StartTimeSimulation.Waiter(gang, bucket.signature().request(), true)))
                .get(gang);
        if (start == null || start.isAfter(latest)) {
            return roundUp(plain);
        }
        return roundUp(Collections.min(List.of(latest, Collections.max(List.of(plain, start.plus(ESTIMATE_SLACK))))));
    }

    /** Gangs with one end share a bucket, so in a wait of minutes the ends are whole minutes. */
    private Instant roundUp(Instant time) {
        return roundUp(time, configured());
    }

    private static Instant roundUp(Instant time, Duration wait) {
        ChronoUnit unit = wait.toMinutes() >= 10 ? ChronoUnit.MINUTES : ChronoUnit.SECONDS;
        return time.plus(unit.getDuration()).minusNanos(1).truncatedTo(unit);
    }

    private Duration configured() {
        return cache.config().actionSettings().reclaimWait();
    }
}
