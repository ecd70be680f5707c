package io.merapi.scheduler.enqueue;

import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.queueing.PendingBucket;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Spares a backlog its votes: once a line is refused admission, so is any that asks for as much of the same queue and pools. */
public final class EnqueueRejectionCache {
    private static final int MAX_KEPT = 16;

    private final Map<QueueInfo, List<PendingBucket>> smallestRejected = new HashMap<>();

    public boolean wouldReject(PendingBucket bucket) {
        for (PendingBucket refused :
                smallestRejected.getOrDefault(bucket.signature().queue(), List.of())) {
            if (asksNoMore(refused, bucket)) {
                // A line that fits no node is judged more leniently.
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
