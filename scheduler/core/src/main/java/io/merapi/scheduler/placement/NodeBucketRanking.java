package io.merapi.scheduler.placement;

import io.merapi.scheduler.cache.NodeBucket;
import io.merapi.scheduler.cache.Pool;
import io.merapi.scheduler.resources.ResourceIndex;
import java.util.Comparator;
import java.util.Iterator;
import java.util.PriorityQueue;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The cohorts of one pool that a shape fits on, best first. Scores never change, so keeping it current means adding the
 * cohorts made since it was last used and skipping those that have emptied: its cost follows the change, not the pool.
 */
final class NodeBucketRanking {
    private static final int STALE_ALLOWANCE = 16;

    record ScoredBucket(NodeBucket bucket, double score) {
        boolean isStale() {
            return bucket.nodes().isEmpty();
        }
    }

    /** Ties go to the node with fewer pods, which spreads the pods that request nothing. */
    private static final Comparator<ScoredBucket> BEST_FIRST = Comparator.comparingDouble(ScoredBucket::score)
            .reversed()
            .thenComparingLong(scoredBucket -> scoredBucket.bucket().used().get(ResourceIndex.PODS))
            .thenComparing(scoredBucket -> scoredBucket.bucket().used())
            .thenComparing(scoredBucket -> scoredBucket.bucket().nodeClass().name());

    private final Pool pool;
    private final FeasibleNodesCache feasibleNodes;
    private final PriorityQueue<ScoredBucket> entries = new PriorityQueue<>(BEST_FIRST);
    private long seenSerial;

    NodeBucketRanking(Pool pool, FeasibleNodesCache feasibleNodes) {
        this.pool = pool;
        this.feasibleNodes = feasibleNodes;
    }

    @Nullable
    ScoredBucket best() {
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
            ScoredBucket scoredBucket = each.next();
            stale += scoredBucket.isStale() ? 1 : 0;
            pods += (long) scoredBucket.bucket().nodes().size()
                    * feasibleNodes
                            .shape()
                            .request()
                            .copiesIn(scoredBucket.bucket().free());
        }
        if (stale > STALE_ALLOWANCE + entries.size() / 2) {
            entries.removeIf(ScoredBucket::isStale);
        }
        return pods;
    }

    /** In no order. */
    Stream<ScoredBucket> entries() {
        addNewBuckets();
        return entries.stream().filter(scoredBucket -> !scoredBucket.isStale());
    }

    int size() {
        return entries.size();
    }

    private void addNewBuckets() {
        long seen = seenSerial;
        for (NodeBucket bucket : pool.buckets().reversed()) {
            if (bucket.serial() <= seen) {
                break;
            }
            seenSerial = Math.max(seenSerial, bucket.serial());
            if (feasibleNodes.shape().request().fitsIn(bucket.free()) && feasibleNodes.isFeasible(bucket.nodeClass())) {
                entries.add(new ScoredBucket(bucket, feasibleNodes.score(bucket)));
            }
        }
        if (entries.size() > STALE_ALLOWANCE + 2 * pool.buckets().size()) {
            entries.removeIf(ScoredBucket::isStale);
        }
    }
}
