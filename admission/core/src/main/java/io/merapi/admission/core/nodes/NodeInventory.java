package io.merapi.admission.core.nodes;

import io.merapi.api.gpu.GpuKindResolver;
import io.merapi.api.gpu.GpuKindSpec;
import io.merapi.api.gpu.NodeGpuResource;
import io.merapi.api.gpu.ResolvedGpuKind;
import io.merapi.api.labels.Requirement;
import java.util.Collection;
import java.util.List;
import java.util.Map;

/** An immutable snapshot of the cluster's nodes and its kinds of GPU. */
public final class NodeInventory {
    /** A node, with those of its resources that are GPUs. */
    public record NodeWithGpus(NodeCapacityFacts facts, List<NodeGpuResource> gpus) {}

    private final List<NodeWithGpus> nodes;
    private final List<ResolvedGpuKind> gpuKinds;

    public NodeInventory(Collection<NodeCapacityFacts> nodeFactsByName, Map<String, GpuKindSpec> kinds) {
        this.nodes = nodeFactsByName.stream()
                .map(nodeFacts -> new NodeWithGpus(
                        nodeFacts, NodeGpuResource.of(nodeFacts.labels(), nodeFacts.allocatable(), kinds)))
                .toList();
        var resolver = new GpuKindResolver();
        resolver.setDeclared(kinds);
        nodeFactsByName.forEach(
                node -> resolver.setNode(node.label(Requirement.NODE_NAME), node.labels(), node.allocatable()));
        this.gpuKinds = List.copyOf(resolver.kinds().values());
    }

    public List<NodeWithGpus> nodes() {
        return nodes;
    }

    public List<ResolvedGpuKind> gpuKinds() {
        return gpuKinds;
    }

    List<String> gpuKindNames() {
        return gpuKinds.stream().map(ResolvedGpuKind::name).toList();
    }
}
