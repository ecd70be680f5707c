package io.merapi.scheduler.cache;

import io.merapi.scheduler.cards.NodeCards;
import io.merapi.scheduler.resources.ResourceVector;
import java.util.Comparator;
import java.util.NavigableSet;
import java.util.TreeSet;

/**
 * The nodes of one {@link NodeClass} that have exactly the same capacity free. A node whose usage changes moves to
 * another bucket, so a bucket's score for a shape never changes, and can be cached. Once empty, a bucket is never used
 * again.
 */
public final class NodeBucket {
    private final NodeClass nodeClass;
    private final ResourceVector used;
    private final FreeCapacity capacity;
    private final long serial;
    final NavigableSet<NodeInfo> nodes = new TreeSet<>(Comparator.comparing(NodeInfo::name));

    NodeBucket(NodeClass nodeClass, ResourceVector used, NodeCards cards, long serial) {
        this.nodeClass = nodeClass;
        this.used = used;
        this.capacity = new FreeCapacity(nodeClass.traits().allocatable().excessOver(used), cards);
        this.serial = serial;
    }

    public NodeClass nodeClass() {
        return nodeClass;
    }

    public ResourceVector used() {
        return used;
    }

    public ResourceVector free() {
        return capacity.resources();
    }

    /** The free resources, and the shared cards with what is booked on them. */
    public FreeCapacity capacity() {
        return capacity;
    }

    /** Rises with each bucket that its pool creates, so a reader can find the buckets that are new to it. */
    public long serial() {
        return serial;
    }

    public NavigableSet<NodeInfo> nodes() {
        return nodes;
    }
}
