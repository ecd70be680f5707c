package io.merapi.scheduler.holdlimit;

import io.merapi.scheduler.cache.Assignment;
import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.Pool;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.cache.WaitReason;
import io.merapi.scheduler.enqueue.SchedulabilityCheck;
import io.merapi.scheduler.hold.CapacityHold;
import io.merapi.scheduler.placement.PlacementAttempt;
import io.merapi.scheduler.placement.Placer;
import io.merapi.scheduler.queueing.AlikeBuckets;
import io.merapi.scheduler.queueing.PendingBucket;
import io.merapi.scheduler.queueing.SchedulingQueue;
import io.merapi.scheduler.reservation.ReservationAction;
import io.merapi.scheduler.resources.ResourceVector;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/**
 * Measures the capacity that holds keep idle. Capacity counts as idle only while some waiting gang would start without
 * the holds.
 */
public final class IdleCapacityMeter {
    private static final int MAX_TRIED = 256;
    private static final int MAX_FOUND = 4;

    private final ClusterCache cache;
    private final Placer placer;
    private final SchedulingQueue schedulingQueue;
    private final SchedulabilityCheck schedulability;
    private long scanCost;

    public IdleCapacityMeter(
            ClusterCache cache, Placer placer, SchedulingQueue schedulingQueue, SchedulabilityCheck schedulability) {
        this.cache = cache;
        this.placer = placer;
        this.schedulingQueue = schedulingQueue;
        this.schedulability = schedulability;
    }

    /**
     * What measuring has cost since the last call, in units of {@link
     * io.merapi.scheduler.feature.ClusterScanRateLimiter}.
     */
    long takeScanCost() {
        long done = scanCost;
        scanCost = 0;
        return done;
    }

    /**
     * For each holder, the fraction of each pool that it keeps idle. {@code simulateRemove} takes the holds out of the
     * cache for the measurement.
     */
    Map<Gang, Map<Pool, Double>> of(List<CapacityHold> holdRegistry, Supplier<ReservationAction.Undo> simulateRemove) {
        Map<Gang, Map<Pool, Double>> idle = new HashMap<>();
        if (holdRegistry.isEmpty()) {
            return idle;
        }
        try (var _ = simulateRemove.get()) {
            Map<PendingBucket, Boolean> starts = new HashMap<>();
            for (CapacityHold hold : holdRegistry) {
                Map<Pool, ResourceVector> free = idleAssignments(hold);
                Map<Pool, Double> fractions = new HashMap<>();
                scanCost += schedulingQueue.waitingForCapacity().size() / 16;
                schedulingQueue.waitingForCapacity().stream()
                        .filter(alike -> mayBeKeptWaiting(alike.any(), hold, free.keySet()))
                        .flatMap(AlikeBuckets::stream)
                        .filter(bucket -> !bucket.first().equals(hold.gang()))
                        .limit(MAX_TRIED)
                        .filter(bucket -> starts.computeIfAbsent(bucket, this::starts))
                        .limit(MAX_FOUND)
                        .forEach(bucket -> count(hold, free, bucket, fractions));
                fractions.values().removeIf(fraction -> fraction <= 0);
                idle.put(hold.gang(), fractions);
            }
        }
        return idle;
    }

    private static boolean mayBeKeptWaiting(PendingBucket bucket, CapacityHold hold, Set<Pool> held) {
        return (!Collections.disjoint(held, bucket.pools())
                        || !capability(hold, bucket).isZero())
                && bucket.requested().fitsIn(Pool.sum(bucket.pools(), Pool::free));
    }

    private boolean starts(PendingBucket bucket) {
        scanCost += bucket.signature().request().minimum().total();
        PlacementAttempt attempt =
                placer.attempt(bucket.signature().queue(), bucket.signature().request());
        return schedulability.mayStart(bucket, attempt) && attempt.fits(bucket.first());
    }

    /** The part of the hold's assignments that no running pod uses, by pool. */
    private Map<Pool, ResourceVector> idleAssignments(CapacityHold hold) {
        List<Assignment> assignments = hold.assignments();
        scanCost += assignments.size();
        Map<Pool, ResourceVector> free = new HashMap<>();
        assignments.stream()
                .collect(Collectors.toMap(Assignment::node, Assignment::request, ResourceVector::plus))
                .forEach((node, held) -> {
                    Pool pool = node.pool();
                    if (pool != null) {
                        free.merge(pool, held.min(node.free()), ResourceVector::plus);
                    }
                });
        return free;
    }

    /** The unused capability that the hold keeps from a bucket which waits for its queue's capability. */
    private static ResourceVector capability(CapacityHold hold, PendingBucket bucket) {
        if (!bucket.waitsFor(WaitReason.Code.QUEUE_AT_CAPABILITY)) {
            return ResourceVector.NONE;
        }
        ResourceVector kept = hold.amount();
        boolean shared = false;
        for (QueueInfo owner : bucket.signature().queue().pathToRoot()) {
            if (!owner.capability().isEmpty() && hold.queue().pathToRoot().contains(owner)) {
                ResourceVector used = owner.usage().used();
                kept = owner.capped(kept.plus(used)).excessOver(used);
                shared = true;
            }
        }
        return shared ? kept : ResourceVector.NONE;
    }

    /**
     * Adds what the hold keeps from one bucket. It goes by the waiting gang's dominant resource: CPUs that are free
     * beside busy GPUs are no loss to a GPU job.
     */
    private void count(
            CapacityHold hold, Map<Pool, ResourceVector> free, PendingBucket bucket, Map<Pool, Double> fractions) {
        ResourceVector size = Pool.sum(bucket.pools(), Pool::allocatable);
        // A hold on CPU capability also idles the GPUs that the waiting gang would use.
        ResourceVector kept = capability(hold, bucket);
        ResourceVector capability =
                (kept.isZero() ? kept : kept.max(bucket.requested())).min(Pool.sum(bucket.pools(), Pool::free));
        for (Pool pool : bucket.pools()) {
            int resource = cache.resources().dominant(bucket.requested(), pool.allocatable());
            double assignments =
                    (double) free.getOrDefault(pool, ResourceVector.NONE).get(resource)
                            / Math.max(1, pool.allocatable().get(resource));
            fractions.merge(
                    pool,
                    Math.max(assignments, (double) capability.get(resource) / Math.max(1, size.get(resource))),
                    Math::max);
        }
    }
}
