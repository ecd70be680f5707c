package io.merapi.scheduler.cache;

import io.merapi.scheduler.resources.ResourceVector;
import java.util.Collection;
import java.util.Set;

/** A set of nodes that a gang or a sub-group is kept within: a HyperNode, one node, or the whole cluster. */
public final class TopologyDomain {
    /** The whole cluster. It lists no nodes. */
    public static final TopologyDomain WHOLE_CLUSTER = new TopologyDomain("", Long.MAX_VALUE, Set.of());

    private final String name;
    private final long tier;
    private final Set<NodeInfo> nodes;
    private final ResourceVector allocatable;

    /** Kept up to date for HyperNodes. Other domains last for only one placement attempt. */
    ResourceVector free;

    public TopologyDomain(String name, long tier, Set<NodeInfo> nodes) {
        this.name = name;
        this.tier = tier;
        this.nodes = nodes;
        this.allocatable = nodes.stream().map(NodeInfo::allocatable).reduce(ResourceVector.NONE, ResourceVector::plus);
        this.free = nodes.stream().map(NodeInfo::free).reduce(ResourceVector.NONE, ResourceVector::plus);
    }

    public static TopologyDomain of(NodeInfo node) {
        return new TopologyDomain(node.name(), 0, Set.of(node));
    }

    public String name() {
        return name;
    }

    public long tier() {
        return tier;
    }

    public Set<NodeInfo> nodes() {
        return nodes;
    }

    public ResourceVector allocatable() {
        return allocatable;
    }

    public ResourceVector free() {
        return free;
    }

    public boolean isWholeCluster() {
        return equals(WHOLE_CLUSTER);
    }

    public boolean contains(NodeInfo node) {
        return isWholeCluster() || nodes.contains(node);
    }

    public boolean containsAll(Collection<NodeInfo> others) {
        return isWholeCluster() || nodes.containsAll(others);
    }
}
