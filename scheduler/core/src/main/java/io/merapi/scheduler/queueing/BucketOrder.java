package io.merapi.scheduler.queueing;

import io.merapi.scheduler.framework.JobOrderKey;
import java.util.Comparator;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The buckets of one user in one queue, in the order of their first gangs. When capacity is freed, the unschedulable ones are
 * scanned in order, but only as far as the next turn needs. Activating all that could use the capacity would reorder
 * each of them, although the first usually takes it all.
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

    Stream<PendingBucket> stream() {
        return Stream.concat(active.values().stream(), unschedulable.values().stream());
    }

    @Nullable
    JobOrderKey first() {
        if (active.isEmpty()) {
            return unschedulable.isEmpty() ? null : unschedulable.firstKey();
        }
        return unschedulable.isEmpty() || order.compare(active.firstKey(), unschedulable.firstKey()) < 0
                ? active.firstKey()
                : unschedulable.firstKey();
    }

    /** The first gang of the first bucket that passes the test, whether it is active or not. */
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

    /** The next unschedulable bucket that passes the scan's test, if it comes before every active bucket. */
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
