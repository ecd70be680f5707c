package io.merapi.scheduler.cache;

import java.util.TreeMap;

/** Nodes with equal {@link NodeTraits}. A filter runs once for the class, and its answer holds for all of them. */
public final class NodeClass {
    private final Pool pool;
    private final NodeTraits traits;
    private final String name;
    int size;

    NodeClass(Pool pool, NodeTraits traits) {
        this.pool = pool;
        this.traits = traits;
        this.name = traits.allocatable() + " " + new TreeMap<>(traits.labels()) + " " + traits.taints();
    }

    public Pool pool() {
        return pool;
    }

    public NodeTraits traits() {
        return traits;
    }

    /** Breaks ties between classes in a way that does not depend on the order of events. */
    public String name() {
        return name;
    }

    /** What each of its nodes has free while nothing runs there. */
    public FreeCapacity capacityWhenEmpty() {
        return new FreeCapacity(traits.allocatable(), pool.cards());
    }

    public int size() {
        return size;
    }
}
