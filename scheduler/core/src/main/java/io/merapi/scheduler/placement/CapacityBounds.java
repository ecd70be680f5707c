package io.merapi.scheduler.placement;

import io.merapi.scheduler.cache.NodeBucket;
import io.merapi.scheduler.cache.Pool;
import io.merapi.scheduler.cache.Shape;
import io.merapi.scheduler.placement.GangRequest.PodSet;
import io.merapi.scheduler.resources.ResourceVector;
import java.util.Iterator;
import java.util.List;

/** Counts how many pods the free room could take, going by one resource at a time. */
public final class CapacityBounds {
    /** Bounds the work, which is tasks x tasks. */
    private static final int MAX_POD_SETS = 16;

    private CapacityBounds() {}

    /**
     * A test for unlike pods that are all needed, of which only the no is certain. {@link PlacementAttempt#mayFit} counts each shape alone, and so
     * lets a large pod and several small ones have the same room.
     */
    public static boolean mayFitTogether(PlacementAttempt placementAttempt) {
        List<PodSet> podSets = placementAttempt.request.podSets();
        if (!placementAttempt.request.hasMixedShapes()
                || podSets.size() > MAX_POD_SETS
                || podSets.stream().mapToLong(PodSet::count).sum()
                        != placementAttempt.request.minimum().total()) {
            return true;
        }
        return placementAttempt.minResources().fitsIn(Pool.sum(placementAttempt.pools(), Pool::free))
                && podSets.stream()
                        .allMatch(small -> small.shape()
                                .request()
                                .positiveResources()
                                .allMatch(resource -> {
                                    long places = podSets.stream()
                                            .mapToLong(large -> ResourceVector.product(
                                                    large.count(),
                                                    smallPodsDisplaced(large.shape(), small.shape(), resource)))
                                            .reduce(0, ResourceVector::sum);
                                    return capacityBy(resource, placementAttempt, small, places) >= places;
                                }));
    }

    /** How many places for small pods a large one takes at least, wherever it goes. */
    private static long smallPodsDisplaced(Shape large, Shape small, int resource) {
        boolean onSameNodes = small.request().fitsIn(large.request())
                && large.constraints().equals(small.constraints())
                && large.needs().hardware().equals(small.needs().hardware());
        return onSameNodes ? large.request().get(resource) / small.request().get(resource) : 0;
    }

    /** How many such pods there is room for, if no other resource mattered. Counting stops at {@code enough}. */
    static long capacityBy(int resource, PlacementAttempt placementAttempt, PodSet podSet, long enough) {
        long each = podSet.shape().request().get(resource);
        long pods = each == 0 ? enough : 0;
        for (Pool pool : placementAttempt.pools()) {
            for (Iterator<NodeBucket> buckets = pool.buckets().iterator(); pods < enough && buckets.hasNext(); ) {
                NodeBucket bucket = buckets.next();
                if (bucket.free().get(resource) >= each && placementAttempt.allows(podSet, bucket.nodeClass())) {
                    pods = ResourceVector.sum(
                            pods,
                            ResourceVector.product(
                                    bucket.nodes().size(), bucket.free().get(resource) / each));
                }
            }
        }
        return pods;
    }
}
