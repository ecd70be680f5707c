package io.merapi.scheduler.placement;

import io.merapi.scheduler.cache.NodeBucket;
import io.merapi.scheduler.cache.Pool;
import io.merapi.scheduler.resources.ResourceIndex;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A heap of the node buckets in one pool that one pod shape fits on, best score first. A bucket's score changes only
 * with the rare new version of a plugin's data, so the heap only has to add the buckets created since its last use, and
 * skip those that have emptied. The cost is therefore independent of the pool's size.
 */
final class NodeBucketRanking {
    /** How many empty buckets the heap may hold before it is worth compacting. */
    private static final int STALE_ALLOWANCE = 16;

    /** A node bucket, and its score for the shape. */
    record ScoredBucket(NodeBucket bucket, double score) {
        boolean isStale() {
            return bucket.nodes().isEmpty();
        }
    }

    /** Ties go to the node with fewer pods, which spreads the pods that request nothing. */
    private static final Comparator<ScoredBucket> BEST_FIRST = Comparator.comparingDouble(ScoredBucket::score)
            .reversed()
            .thenComparingLong(entry -> entry.bucket().used().get(ResourceIndex.PODS))
            .thenComparing(entry -> entry.bucket().used())
            .thenComparing(entry -> entry.bucket().nodeClass().name());

    private final Pool pool;
    private final FeasibleNodesCache feasibleNodes;
    private final PriorityQueue<ScoredBucket> entries = new PriorityQueue<>(BEST_FIRST);
    private long seenSerial;
    private long scoreVersion;

    NodeBucketRanking(Pool pool, FeasibleNodesCache feasibleNodes) {
        this.pool = pool;
        this.feasibleNodes = feasibleNodes;
        this.scoreVersion = feasibleNodes.scoreVersion();
    }

    @Nullable
    ScoredBucket best() {
        rescoreIfOutdated();
        addNewBuckets();
        while (!entries.isEmpty() && entries.element().isStale()) {
            entries.remove();
        }
        return entries.peek();
    }

    /** How many pods fit now; the count stops once it reaches {@code enough}. */
    long capacity(long enough) {
        addNewBuckets();
        long pods = 0;
        int stale = 0;
        for (Iterator<ScoredBucket> each = entries.iterator(); pods < enough && each.hasNext(); ) {
            ScoredBucket entry = each.next();
            stale += entry.isStale() ? 1 : 0;
            pods += (long) entry.bucket().nodes().size()
                    * entry.bucket().capacity().copies(feasibleNodes.shape());
        }
        if (stale > STALE_ALLOWANCE + entries.size() / 2) {
            entries.removeIf(ScoredBucket::isStale);
        }
        return pods;
    }

    /** The buckets that are not empty, in no particular order. */
    Stream<ScoredBucket> entries() {
        rescoreIfOutdated();
        addNewBuckets();
        return entries.stream().filter(entry -> !entry.isStale());
    }

    int size() {
        return entries.size();
    }

    private void rescoreIfOutdated() {
        long current = feasibleNodes.scoreVersion();
        if (scoreVersion != current) {
            scoreVersion = current;
            List<ScoredBucket> live =
                    entries.stream().filter(entry -> !entry.isStale()).toList();
            entries.clear();
            live.forEach(entry -> entries.add(new ScoredBucket(entry.bucket(), feasibleNodes.score(entry.bucket()))));
        }
    }

    private void addNewBuckets() {
        long seen = seenSerial;
        for (NodeBucket bucket : pool.buckets().reversed()) {
            if (bucket.serial() <= seen) {
                break;
            }
            seenSerial = Math.max(seenSerial, bucket.serial());
            if (bucket.capacity().fits(feasibleNodes.shape()) && feasibleNodes.isFeasible(bucket.nodeClass())) {
                entries.add(new ScoredBucket(bucket, feasibleNodes.score(bucket)));
            }
        }
        if (entries.size() > STALE_ALLOWANCE + 2 * pool.buckets().size()) {
            entries.removeIf(ScoredBucket::isStale);
        }
    }
}
