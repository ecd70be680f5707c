package io.merapi.admission.core.nodes;

import io.merapi.api.gpu.GpuKindSpec;
import io.merapi.api.gpu.NodeGpuResource;
import io.merapi.api.gpu.ResolvedGpuKind;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** An immutable snapshot of the cluster's nodes and GpuKinds. */
public final class NodeInventory {
    /** A node, with those of its resources that are GPUs. */
    record NodeWithGpus(NodeCapacityFacts facts, List<NodeGpuResource> gpus) {}

    private final List<NodeWithGpus> nodes;
    private final List<ResolvedGpuKind> gpuKinds;

    public NodeInventory(Collection<NodeCapacityFacts> nodeFactsByName, Map<String, GpuKindSpec> kinds) {
        this.nodes = nodeFactsByName.stream()
                .map(nodeFacts -> new NodeWithGpus(
                        nodeFacts,
                        kinds.isEmpty()
                                ? List.of()
                                : NodeGpuResource.of(nodeFacts.labels(), nodeFacts.allocatable(), kinds)))
                .toList();
        Set<NodeGpuResource> offers =
                nodes.stream().flatMap(node -> node.gpus().stream()).collect(Collectors.toSet());
        this.gpuKinds = new TreeMap<>(kinds)
                .entrySet().stream()
                        .map(kind -> ResolvedGpuKind.of(kind.getKey(), kind.getValue(), offers))
                        .toList();
    }

    List<NodeWithGpus> nodes() {
        return nodes;
    }

    List<ResolvedGpuKind> gpuKinds() {
        return gpuKinds;
    }

    List<String> gpuKindNames() {
        return gpuKinds.stream().map(ResolvedGpuKind::name).toList();
    }
}
