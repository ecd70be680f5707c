package io.merapi.scheduler.reservation;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.ClusterEventCounters;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.PodStage;
import io.merapi.scheduler.config.SchedulerConfig;
import io.merapi.scheduler.enqueue.SchedulabilityCheck;
import io.merapi.scheduler.facts.podgroup.HoldAnnotation;
import io.merapi.scheduler.feature.ClusterScanRateLimiter;
import io.merapi.scheduler.feature.CurrentCycle;
import io.merapi.scheduler.framework.Framework;
import io.merapi.scheduler.framework.JobOrderKey;
import io.merapi.scheduler.placement.PlacementAttempt;
import io.merapi.scheduler.placement.Placer;
import io.merapi.scheduler.queueing.PendingBucket;
import io.merapi.scheduler.queueing.SchedulingQueue;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Lets a gang run in reserved capacity if its running estimate ends before the reservation needs that capacity. */
public final class BackfillAction {
    private static final int MAX_CONSIDERED = 1_000;

    private record Tried(PendingBucket bucket, List<Gang> holders) {}

    private final ClusterCache cache;
    private final Framework framework;
    private final Placer placer;
    private final SchedulingQueue schedulingQueue;
    private final SchedulabilityCheck schedulability;
    private final ReservationAction reservationAction;
    private final ClusterScanRateLimiter limiter = new ClusterScanRateLimiter();
    private final ClusterEventCounters.Subscription events;

    public BackfillAction(
            ClusterCache cache,
            Framework framework,
            Placer placer,
            SchedulingQueue schedulingQueue,
            SchedulabilityCheck schedulability,
            ReservationAction reservationAction) {
        this.cache = cache;
        this.events = cache.events().subscribe(ReservationAction.EVENTS);
        this.framework = framework;
        this.placer = placer;
        this.schedulingQueue = schedulingQueue;
        this.schedulability = schedulability;
        this.reservationAction = reservationAction;
    }

    /** Places the first gang that can be backfilled, and returns it. Null if there is none. */
    public @Nullable Gang run(CurrentCycle cycle) {

        if (!schedulingQueue.anyHasEstimate()
                || !events.hasNew()
                || reservationAction.holders().isEmpty()
                || !framework.isEnabled(SchedulerConfig.Action.BACKFILL)
                || !limiter.isAvailable(cycle)) {
            return null;
        }
        events.markHandled();
        var endTimes = new PodEndTimes(cache);
        Map<Gang, Instant> neededAt = new LinkedHashMap<>();
        reservationAction
                .holders()
                .forEach(holder -> neededAt.put(
                        holder, endTimes.neededAt(requireNonNull(holder.hold().reservation()))));
        Gang assigned = null;
        Set<Tried> tried = new HashSet<>();
        List<Gang> removed = List.of();
        ReservationAction.Undo undo = ReservationAction.simulateRemove(removed);
        for (JobOrderKey orderKey :
                schedulingQueue.withEstimate().limit(MAX_CONSIDERED).toList()) {
            Gang gang = orderKey.gang();
            PendingBucket bucket = requireNonNull(schedulingQueue.bucketOf(gang));
            Instant end = requireNonNull(gang.expectedEnd(cycle.now()));
            List<Gang> holders = neededAt.entrySet().stream()
                    .filter(each -> each.getKey().equals(gang) || !end.isAfter(each.getValue()))
                    .map(Map.Entry::getKey)
                    .toList();
            if (!mayBackfill(gang, bucket)
                    || !end.isAfter(cycle.now())
                    || holders.stream().allMatch(gang::equals)
                    || tried.contains(new Tried(bucket, holders))) {
                continue;
            }
            if (!holders.equals(removed)) {
                ReservationAction.Undo next = ReservationAction.simulateRemove(holders);
                undo.close();
                undo = next;
                removed = holders;
                limiter.spend(
                        holders.stream()
                                .mapToLong(
                                        holder -> requireNonNull(holder.hold().reservation())
                                                .assignments()
                                                .size())
                                .sum(),
                        cycle);
            }
            limiter.spend(1, cycle);
            PlacementAttempt attempt = placer.attempt(
                    bucket.signature().queue(), bucket.signature().request());
            if (schedulability.mayStart(bucket, attempt) && attempt.place(gang)) {
                assigned = gang;
                Instant start = requireNonNullElse(gang.lifecycle().startedAt(), cycle.now());
                ReservationState.setBackfill(
                        gang, HoldAnnotation.ofBackfill(cycle.now(), Duration.between(start, end)));
                events.markUnhandled();
                break;
            }
            tried.add(new Tried(bucket, holders));
        }
        undo.close();
        return assigned;
    }

    /**
     * Ends the backfill of a gang that uses nothing any more. If its pods turn out to be ones that could not be
     * evicted, its assignments are released first.
     */
    public void reconcile(Gang gang) {
        if (ReservationState.of(gang).backfill == null) {
            return;
        }
        if (gang.pods().count(PodStage.PLACED) == 0 && !isEvictable(gang)) {
            gang.hold().release();
        }
        if (gang.used().isZero()) {
            ReservationState.setBackfill(gang, null);
        }
    }

    private boolean mayBackfill(Gang gang, PendingBucket bucket) {
        return bucket.waitsForCapacity()
                && isEvictable(gang)
                && !bucket.signature().request().podSets().isEmpty()
                && (!bucket.signature().queue().spec().options().fifo() || gang.equals(bucket.first()));
    }

    /**
     * Only a gang that can be evicted is backfilled. Otherwise it could overrun its estimate and keep the reserved
     * capacity.
     */
    private boolean isEvictable(Gang gang) {
        return gang.annotations().preemptable()
                && gang.pods().waiting().values().stream()
                        .map(pods -> pods.first().facts())
                        .allMatch(pod -> pod.preemption().preemptable()
                                && framework.protections().unconditional(pod) == null);
    }
}
