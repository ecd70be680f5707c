package io.merapi.scheduler.placement;

import io.merapi.scheduler.cache.NodeBucket;
import io.merapi.scheduler.cache.Pool;
import io.merapi.scheduler.cache.Shape;
import io.merapi.scheduler.placement.GangRequest.PodSet;
import io.merapi.scheduler.resources.ResourceVector;
import java.util.Iterator;
import java.util.List;

/** Quick upper bounds on how many pods fit in the free capacity, which look at one resource at a time. */
public final class CapacityBounds {
    /** Bounds the work, which is pod sets x pod sets. */
    private static final int MAX_POD_SETS = 16;

    private CapacityBounds() {}

    /**
     * Tests a gang that has pods of different shapes and needs all of them. False is certain, and true is not. It is
     * stricter than {@link PlacementAttempt#mayFit}, which counts each shape alone and so lets a large pod and several
     * small ones use the same capacity.
     */
    public static boolean mayFitTogether(PlacementAttempt attempt) {
        List<PodSet> podSets = attempt.request.podSets();
        if (!attempt.request.hasMixedShapes()
                || podSets.size() > MAX_POD_SETS
                || podSets.stream().mapToLong(PodSet::count).sum()
                        != attempt.request.minimum().total()) {
            return true;
        }
        return attempt.minResourcesWithoutDevices().fitsIn(Pool.sum(attempt.pools(), Pool::free))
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
                                    return capacityBy(resource, attempt, small, places) >= places;
                                }));
    }

    /** The least number of small pods whose capacity one large pod takes, on whichever node it goes. */
    private static long smallPodsDisplaced(Shape large, Shape small, int resource) {
        boolean onSameNodes = small.request().fitsIn(large.request())
                && large.constraints().equals(small.constraints())
                && large.requirements().hardware().equals(small.requirements().hardware());
        return onSameNodes ? large.request().get(resource) / small.request().get(resource) : 0;
    }

    /** How many pods of the set fit if only this resource matters. Counting stops at {@code enough}. */
    static long capacityBy(int resource, PlacementAttempt attempt, PodSet podSet, long enough) {
        long each = podSet.shape().request().get(resource);
        long pods = each == 0 ? enough : 0;
        for (Pool pool : attempt.pools()) {
            for (Iterator<NodeBucket> buckets = pool.buckets().iterator(); pods < enough && buckets.hasNext(); ) {
                NodeBucket bucket = buckets.next();
                if (bucket.free().get(resource) >= each && attempt.allows(podSet, bucket.nodeClass())) {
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
