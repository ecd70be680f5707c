package io.merapi.scheduler.placement;

import io.merapi.scheduler.model.Cohort;
import io.merapi.scheduler.model.NodeClass;
import io.merapi.scheduler.model.NodeState;
import io.merapi.scheduler.model.Pool;
import io.merapi.scheduler.model.Shape;
import io.merapi.scheduler.resources.Amounts;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Whole classes of nodes. A pod with a new selector may split classes, so a set must not be kept from one question to the next. */
public record NodeSet(Set<NodeClass> classes) {
    /** The nodes of these pools where any of the pods may run. With no pods, all of them. */
    public static NodeSet of(Placer placer, Collection<Pool> pools, List<Shape> pods) {
        pods.forEach(placer::pools);
        return new NodeSet(pools.stream()
                .flatMap(pool -> pool.classes().stream())
                .filter(nodeClass -> pods.isEmpty() || pods.stream().anyMatch(pod -> placer.suits(pod, nodeClass)))
                .collect(Collectors.toCollection(LinkedHashSet::new)));
    }

    public NodeSet where(Predicate<NodeClass> test) {
        return new NodeSet(classes.stream().filter(test).collect(Collectors.toCollection(LinkedHashSet::new)));
    }

    public boolean contains(NodeClass nodeClass) {
        return classes.contains(nodeClass);
    }

    public boolean containsAll(NodeSet other) {
        return classes.containsAll(other.classes);
    }

    public boolean overlaps(NodeSet other) {
        return !Collections.disjoint(classes, other.classes);
    }

    public List<Pool> pools() {
        return classes.stream().map(NodeClass::pool).distinct().toList();
    }

    public Amounts allocatable() {
        Amounts sum = Amounts.NONE;
        for (NodeClass nodeClass : classes) {
            sum = sum.plus(nodeClass.traits().allocatable(), nodeClass.size());
        }
        return sum;
    }

    public Amounts free() {
        return Pool.sum(pools(), pool -> classes.containsAll(pool.classes()) ? pool.free() : freeIn(pool));
    }

    public Stream<NodeState> nodes() {
        return pools().stream().flatMap(this::cohortsIn).flatMap(cohort -> cohort.nodes().stream());
    }

    private Amounts freeIn(Pool pool) {
        return cohortsIn(pool)
                .map(cohort -> Amounts.NONE.plus(cohort.free(), cohort.nodes().size()))
                .reduce(Amounts.NONE, Amounts::plus);
    }

    private Stream<Cohort> cohortsIn(Pool pool) {
        return pool.cohorts().stream().filter(cohort -> contains(cohort.nodeClass()));
    }
}
