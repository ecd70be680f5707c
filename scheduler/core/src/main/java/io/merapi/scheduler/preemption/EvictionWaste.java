package io.merapi.scheduler.preemption;

import io.merapi.scheduler.cache.Assignment;
import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.resources.ResourceIndex;
import io.merapi.scheduler.resources.ResourceVector;
import java.util.Collection;
import java.util.List;

/**
 * Compares what some victims free with what other gangs would use of it. If the victims have GPUs, only GPUs count.
 * Otherwise amounts are compared by their dominant share of the cluster.
 */
final class EvictionWaste {
    private final ClusterCache cache;
    private final ResourceVector freed;

    /** Idling up to this much is not worth a wait: one GPU, or without GPUs the largest of the victims' nodes. */
    private final double negligible;

    private ResourceVector used = ResourceVector.NONE;

    EvictionWaste(ClusterCache cache, List<VictimBundle> victims) {
        List<Assignment> assignments = victims.stream()
                .flatMap(bundle -> bundle.pods.stream())
                .distinct()
                .map(VictimBundle::assignmentOf)
                .toList();
        this.cache = cache;
        this.freed = sum(assignments);
        this.negligible = countsGpus()
                ? ResourceIndex.ONE_GPU
                : assignments.stream()
                        .mapToDouble(assignment ->
                                size(assignment.node().allocatable().min(freed)))
                        .max()
                        .orElse(0);
    }

    /** Counts assignments that a gang would get once the victims have gone. */
    void use(Collection<Assignment> assignments) {
        used = used.plus(sum(assignments));
    }

    /** For a group whose minResources cover pods that do not exist yet, such as Spark's executors. */
    void useAtLeast(ResourceVector amount) {
        used = used.max(amount);
    }

    /** Whether the eviction idles more than it gives. */
    boolean isWasteful() {
        return size(freed.excessOver(used)) > tolerated();
    }

    /** Whether the bundle is small enough to be part of a plan that gives as much as this one and is not wasteful. */
    boolean couldAvoidWaste(VictimBundle bundle) {
        return size(bundle.request().excessOver(used)) <= tolerated();
    }

    boolean freesLessThan(EvictionWaste other) {
        return other.size(freed) < other.size(other.freed);
    }

    double size(ResourceVector amount) {
        return countsGpus() ? amount.get(ResourceIndex.ANY_GPU) : cache.dominantShareOf(amount);
    }

    private double tolerated() {
        return Math.max(negligible, size(used));
    }

    private boolean countsGpus() {
        return freed.get(ResourceIndex.ANY_GPU) > 0;
    }

    private static ResourceVector sum(Collection<Assignment> assignments) {
        return assignments.stream().map(Assignment::request).reduce(ResourceVector.NONE, ResourceVector::plus);
    }
}
