package io.merapi.scheduler.placement;

import io.merapi.scheduler.cache.NodeBucket;
import io.merapi.scheduler.cache.NodeClass;
import io.merapi.scheduler.cache.NodeInfo;
import io.merapi.scheduler.cache.Pool;
import io.merapi.scheduler.cache.Shape;
import io.merapi.scheduler.resources.ResourceVector;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A set of nodes, given as whole node classes. A pod with a new selector can split classes, so compute a set when it is
 * needed and do not keep it.
 */
public record NodeClassSet(Set<NodeClass> classes) {
    /** The nodes of these pools on which any of the pods may run, or all their nodes if the list of pods is empty. */
    public static NodeClassSet of(Placer placer, Collection<Pool> pools, List<Shape> pods) {
        pods.forEach(placer::pools);
        return new NodeClassSet(pools.stream()
                .flatMap(pool -> pool.classes().stream())
                .filter(nodeClass -> pods.isEmpty() || pods.stream().anyMatch(pod -> placer.isFeasible(pod, nodeClass)))
                .collect(Collectors.toCollection(LinkedHashSet::new)));
    }

    public NodeClassSet where(Predicate<NodeClass> test) {
        return new NodeClassSet(classes.stream().filter(test).collect(Collectors.toCollection(LinkedHashSet::new)));
    }

    public boolean contains(NodeClass nodeClass) {
        return classes.contains(nodeClass);
    }

    public boolean containsAll(NodeClassSet other) {
        return classes.containsAll(other.classes);
    }

    public boolean overlaps(NodeClassSet other) {
        return !Collections.disjoint(classes, other.classes);
    }

    public List<Pool> pools() {
        return classes.stream().map(NodeClass::pool).distinct().toList();
    }

    public ResourceVector allocatable() {
        ResourceVector sum = ResourceVector.NONE;
        for (NodeClass nodeClass : classes) {
            sum = sum.plus(nodeClass.traits().allocatable(), nodeClass.size());
        }
        return sum;
    }

    public ResourceVector free() {
        return Pool.sum(pools(), pool -> classes.containsAll(pool.classes()) ? pool.free() : freeIn(pool));
    }

    public Stream<NodeInfo> nodes() {
        return pools().stream().flatMap(this::bucketsIn).flatMap(bucket -> bucket.nodes().stream());
    }

    private ResourceVector freeIn(Pool pool) {
        return bucketsIn(pool)
                .map(bucket ->
                        ResourceVector.NONE.plus(bucket.free(), bucket.nodes().size()))
                .reduce(ResourceVector.NONE, ResourceVector::plus);
    }

    private Stream<NodeBucket> bucketsIn(Pool pool) {
        return pool.buckets().stream().filter(bucket -> contains(bucket.nodeClass()));
    }
}
