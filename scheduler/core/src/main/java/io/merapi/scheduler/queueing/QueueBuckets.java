package io.merapi.scheduler.queueing;

import static java.util.Objects.requireNonNull;

import io.merapi.scheduler.framework.JobOrderKey;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.NavigableMap;
import java.util.SequencedSet;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The buckets of one queue in job order, as a {@link BucketOrder} for each user. When a user's standing changes, only
 * that user's place among the others does, however many buckets and gangs wait.
 */
final class QueueBuckets {
    /** One user's buckets, and the number of the last scan that has reached them. */
    private static final class Own {
        final BucketOrder buckets;
        long scan;

        Own(BucketOrder buckets) {
            this.buckets = buckets;
        }
    }

    private final Comparator<JobOrderKey> order;
    private final Map<UserRank, Own> byUser = new HashMap<>();
    private final FirstKeyIndex<JobOrderKey, Own> byFirst;
    private final FirstKeyIndex<JobOrderKey, Own> byFirstActive;

    private @Nullable Predicate<PendingBucket> test;
    private long scan;
    private @Nullable JobOrderKey scannedUpTo;

    /** The users whose buckets have changed during the scan. They may have moved to a place that it has passed. */
    private final SequencedSet<Own> changed = new LinkedHashSet<>();

    QueueBuckets(Comparator<JobOrderKey> order) {
        this.order = order;
        this.byFirst = new FirstKeyIndex<>(order, JobOrderKey::frozen);
        this.byFirstActive = new FirstKeyIndex<>(order, JobOrderKey::frozen);
    }

    void add(PendingBucket bucket) {
        byUser.computeIfAbsent(bucket.user(), _ -> new Own(new BucketOrder(order)))
                .buckets
                .add(bucket);
    }

    void remove(PendingBucket bucket) {
        requireNonNull(byUser.get(bucket.user())).buckets.remove(bucket);
    }

    /** Must follow {@link #add}, {@link #remove} and any change of the user's standing. */
    void reorder(UserRank user) {
        Own own = byUser.get(user);
        if (own == null) {
            return;
        }
        PendingBucket active = own.buckets.firstActive();
        byFirstActive.set(user, own, active == null ? null : active.firstKey());
        byFirst.set(user, own, own.buckets.first());
        if (own.buckets.isEmpty()) {
            byUser.remove(user);
        } else if (test != null) {
            changed.add(own);
        }
    }

    boolean isEmpty() {
        return byUser.isEmpty();
    }

    boolean has(UserRank user) {
        return byUser.containsKey(user);
    }

    /** The buckets of the users who pass the test. */
    Stream<PendingBucket> bucketsOf(Predicate<UserRank> which) {
        return byFirst.sorted().values().stream()
                .filter(own -> which.test(UserRank.of(requireNonNull(own.buckets.first()))))
                .flatMap(own -> own.buckets.stream());
    }

    @Nullable
    PendingBucket firstActive() {
        var first = byFirstActive.sorted().firstEntry();
        return first == null ? null : first.getValue().buckets.firstActive();
    }

    /** The first gang of the first bucket that passes the test, whether it is active or not. */
    @Nullable
    JobOrderKey first(Predicate<PendingBucket> counts) {
        JobOrderKey best = null;
        for (var each : byFirst.sorted().entrySet()) {
            if (best != null && order.compare(best, each.getKey()) < 0) {
                break;
            }
            JobOrderKey own = each.getValue().buckets.first(counts);
            best = own != null && (best == null || order.compare(own, best) < 0) ? own : best;
        }
        return best;
    }

    /** The same among the buckets of one user. */
    @Nullable
    JobOrderKey first(UserRank user, Predicate<PendingBucket> counts) {
        Own own = byUser.get(user);
        return own == null ? null : own.buckets.first(counts);
    }

    void scan(Predicate<PendingBucket> next) {
        test = next;
        scan++;
        scannedUpTo = null;
        changed.clear();
    }

    boolean wouldActivate(PendingBucket bucket) {
        return test != null && test.test(bucket);
    }

    /** An unschedulable bucket that passes the scan's test, until none that does comes before every active bucket. */
    @Nullable
    PendingBucket nextToActivate() {
        if (test == null) {
            return null;
        }
        while (!changed.isEmpty()) {
            PendingBucket next = nextOf(changed.removeFirst());
            if (next != null) {
                return next;
            }
        }
        JobOrderKey limit =
                byFirstActive.sorted().isEmpty() ? null : byFirstActive.sorted().firstKey();
        if (limit != null && scannedUpTo != null && order.compare(limit, scannedUpTo) <= 0) {
            return null;
        }
        NavigableMap<JobOrderKey, Own> ahead =
                scannedUpTo == null ? byFirst.sorted() : byFirst.sorted().tailMap(scannedUpTo, false);
        for (var each : (limit == null ? ahead : ahead.headMap(limit, true)).entrySet()) {
            scannedUpTo = each.getKey();
            PendingBucket next = nextOf(each.getValue());
            if (next != null) {
                return next;
            }
        }
        if (limit == null) {
            test = null;
        }
        return null;
    }

    private @Nullable PendingBucket nextOf(Own own) {
        if (own.scan != scan) {
            own.scan = scan;
            own.buckets.scan(requireNonNull(test));
        }
        return own.buckets.nextToActivate();
    }
}
