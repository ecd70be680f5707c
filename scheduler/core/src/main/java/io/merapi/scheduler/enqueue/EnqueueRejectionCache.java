package io.merapi.scheduler.enqueue;

import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.queueing.PendingBucket;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Saves the enqueue action from judging each bucket of a backlog. Once a bucket is rejected, so is any that asks for at
 * least as much of the same queue and pools.
 */
public final class EnqueueRejectionCache {
    private static final int MAX_KEPT = 16;

    private final Map<QueueInfo, List<PendingBucket>> smallestRejected = new HashMap<>();

    public boolean wouldReject(PendingBucket bucket) {
        for (PendingBucket rejected :
                smallestRejected.getOrDefault(bucket.signature().queue(), List.of())) {
            if (asksNoMore(rejected, bucket)) {
                // A bucket that fits no node is enqueued on easier terms, for autoscalers, so it must be judged itself.
                return !bucket.isUnresolvable();
            }
        }
        return false;
    }

    public void add(PendingBucket bucket) {
        List<PendingBucket> kept =
                smallestRejected.computeIfAbsent(bucket.signature().queue(), _ -> new ArrayList<>());
        kept.removeIf(other -> asksNoMore(bucket, other));
        if (kept.size() < MAX_KEPT) {
            kept.add(bucket);
        }
    }

    private static boolean asksNoMore(PendingBucket bucket, PendingBucket other) {
        return bucket.requested().fitsIn(other.requested()) && bucket.pools().equals(other.pools());
    }
}
