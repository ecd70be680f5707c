package io.merapi.scheduler.placement;

import io.merapi.scheduler.cache.NodeBucket;
import io.merapi.scheduler.cache.NodeCache;
import io.merapi.scheduler.cache.NodeClass;
import io.merapi.scheduler.cache.Pool;
import io.merapi.scheduler.cache.Shape;
import io.merapi.scheduler.framework.Framework;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;

/** Caches, for one pod shape, which node classes pass the filters, and the ranking of the nodes in each pool. */
final class FeasibleNodesCache {
    private final Shape shape;
    private final NodeCache nodeCache;
    private final Framework framework;
    private final Map<NodeClass, Boolean> feasibleByClass = new HashMap<>();
    private final Map<Pool, NodeBucketRanking> rankings = new HashMap<>();
    private final Map<Pool, Long> capacityWhenEmpty = new LinkedHashMap<>();
    private long layoutVersion = -1;

    FeasibleNodesCache(Shape shape, NodeCache nodeCache, Framework framework) {
        this.shape = shape;
        this.nodeCache = nodeCache;
        this.framework = framework;
        nodeCache.splitClassesFor(shape.constraints());
    }

    Shape shape() {
        return shape;
    }

    boolean isFeasible(NodeClass nodeClass) {
        return feasibleByClass.computeIfAbsent(
                nodeClass,
                _ -> framework.unsupportedReason(shape) == null && framework.filterReason(shape, nodeClass) == null);
    }

    double score(NodeBucket bucket) {
        return framework.score(shape, bucket);
    }

    /** Scores that were computed at another version are outdated. */
    long scoreVersion() {
        return framework.cardChooser().version(shape);
    }

    NodeBucketRanking ranking(Pool pool) {
        return rankings.computeIfAbsent(pool, _ -> new NodeBucketRanking(pool, this));
    }

    /** How many pods each pool could take if nothing ran there. Pools that could take none are left out. */
    Map<Pool, Long> capacityWhenEmpty() {
        if (layoutVersion != nodeCache.version()) {
            layoutVersion = nodeCache.version();
            feasibleByClass.keySet().removeIf(nodeClass -> nodeClass.size() == 0);
            capacityWhenEmpty.clear();
            for (Pool pool : nodeCache.pools()) {
                for (NodeClass nodeClass : pool.classes()) {
                    long pods = (long) nodeClass.size()
                            * nodeClass.capacityWhenEmpty().copies(shape);
                    if (pods > 0 && isFeasible(nodeClass)) {
                        capacityWhenEmpty.merge(pool, pods, Long::sum);
                    }
                }
            }
            rankings.keySet().retainAll(capacityWhenEmpty.keySet());
        }
        return capacityWhenEmpty;
    }

    /** The number of entries, as an estimate of the memory used. */
    long size() {
        return 64L
                + feasibleByClass.size()
                + rankings.values().stream().mapToLong(NodeBucketRanking::size).sum();
    }
}
