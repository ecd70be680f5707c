package io.merapi.scheduler.queueing;

import io.merapi.scheduler.framework.JobOrderKey;
import java.util.Comparator;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Lines in the order of their first gangs. Freed room starts a sweep of the sleeping ones, which goes no further than the next
 * turn needs: waking all that could use the room would cost a reordering of each, though the first takes it.
 */
final class BucketOrder {
    private final NavigableMap<JobOrderKey, PendingBucket> active;
    private final NavigableMap<JobOrderKey, PendingBucket> unschedulable;
    private final Comparator<JobOrderKey> order;
    private @Nullable Predicate<PendingBucket> scan;
    private @Nullable JobOrderKey scannedUpTo;

    BucketOrder(Comparator<JobOrderKey> order) {
        this.order = order;
        this.active = new TreeMap<>(order);
        this.unschedulable = new TreeMap<>(order);
    }

    void add(PendingBucket bucket) {
        (bucket.isUnschedulable() ? unschedulable : active).put(bucket.firstKey(), bucket);
    }

    void remove(PendingBucket bucket) {
        (bucket.isUnschedulable() ? unschedulable : active).remove(bucket.firstKey());
    }

    boolean isEmpty() {
        return active.isEmpty() && unschedulable.isEmpty();
    }

    @Nullable
    PendingBucket firstActive() {
        return active.isEmpty() ? null : active.firstEntry().getValue();
    }

    /** Asleep or awake. */
    @Nullable
    JobOrderKey first(Predicate<PendingBucket> test) {
        return Stream.of(active, unschedulable)
                .flatMap(schedulingQueue ->
                        schedulingQueue.values().stream().filter(test).limit(1))
                .map(PendingBucket::firstKey)
                .min(order)
                .orElse(null);
    }

    void scan(Predicate<PendingBucket> test) {
        scan = test;
        scannedUpTo = null;
    }

    boolean wouldActivate(PendingBucket bucket) {
        return scan != null && scan.test(bucket);
    }

    /** The next line that passes the sweep's test, if it stands before all that are awake. */
    @Nullable
    PendingBucket nextToActivate() {
        Predicate<PendingBucket> test = scan;
        JobOrderKey limit = active.isEmpty() ? null : active.firstKey();
        if (test == null || (limit != null && scannedUpTo != null && order.compare(limit, scannedUpTo) <= 0)) {
            return null;
        }
        NavigableMap<JobOrderKey, PendingBucket> ahead =
                scannedUpTo == null ? unschedulable : unschedulable.tailMap(scannedUpTo, false);
        for (PendingBucket bucket : (limit == null ? ahead : ahead.headMap(limit, false)).values()) {
            if (test.test(bucket)) {
                scannedUpTo = bucket.firstKey();
                return bucket;
            }
        }
        scannedUpTo = limit;
        if (limit == null) {
            scan = null;
        }
        return null;
    }
}
