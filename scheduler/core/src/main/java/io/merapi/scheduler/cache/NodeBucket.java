package io.merapi.scheduler.cache;

import io.merapi.scheduler.resources.ResourceVector;
import java.util.Comparator;
import java.util.NavigableSet;
import java.util.TreeSet;

/**
 * The nodes of one class that have exactly the same room free. A node whose use changes moves to another cohort, so a
 * cohort's score for a shape never changes. Once empty, a cohort is never used again.
 */
public final class NodeBucket {
    private final NodeClass nodeClass;
    private final ResourceVector used;
    private final ResourceVector free;
    private final long serial;
    final NavigableSet<NodeInfo> nodes = new TreeSet<>(Comparator.comparing(NodeInfo::name));

    NodeBucket(NodeClass nodeClass, ResourceVector used, long serial) {
        this.nodeClass = nodeClass;
        this.used = used;
        this.free = nodeClass.traits().allocatable().excessOver(used);
        this.serial = serial;
    }

    public NodeClass nodeClass() {
        return nodeClass;
    }

    public ResourceVector used() {
        return used;
    }

    public ResourceVector free() {
        return free;
    }

    /** Rises with each cohort that a pool makes. */
    public long serial() {
        return serial;
    }

    public NavigableSet<NodeInfo> nodes() {
        return nodes;
    }
}
