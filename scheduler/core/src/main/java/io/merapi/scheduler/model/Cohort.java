package io.merapi.scheduler.model;

import io.merapi.scheduler.resources.Amounts;
import java.util.Comparator;
import java.util.NavigableSet;
import java.util.TreeSet;

/**
 * The nodes of one class that have exactly the same room free. A node whose use changes moves to another cohort, so a
 * cohort's score for a shape never changes. Once empty, a cohort is never used again.
 */
public final class Cohort {
    private final NodeClass nodeClass;
    private final Amounts used;
    private final Amounts free;
    private final long serial;
    final NavigableSet<NodeState> nodes = new TreeSet<>(Comparator.comparing(NodeState::name));

    Cohort(NodeClass nodeClass, Amounts used, long serial) {
        this.nodeClass = nodeClass;
        this.used = used;
        this.free = nodeClass.traits().allocatable().beyond(used);
        this.serial = serial;
    }

    public NodeClass nodeClass() {
        return nodeClass;
    }

    public Amounts used() {
        return used;
    }

    public Amounts free() {
        return free;
    }

    /** Rises with each cohort that a pool makes. */
    public long serial() {
        return serial;
    }

    public NavigableSet<NodeState> nodes() {
        return nodes;
    }
}
