package io.merapi.api.gpu;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Quantity;
import io.merapi.api.WireValues;
import io.merapi.api.resources.Quantities;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Works out a cluster's kinds of GPU from its GpuKind objects and its nodes. Every service uses it, so all of them come
 * to the same kinds. The result depends only on the present objects, and not on their order. It is not thread-safe.
 */
public final class GpuKindResolver {
    private record GpuNode(Map<String, String> labels, Map<String, Long> allocatable, List<NodeGpuResource> gpus) {}

    private final Map<String, GpuNode> nodes = new HashMap<>();

    /** How many nodes have each. Most nodes are alike, so few changes of a node can change the kinds. */
    private final Map<NodeGpuResource, Integer> nodeCounts = new HashMap<>();

    private Map<String, GpuKindSpec> declared = Map.of();
    private @Nullable SortedMap<String, ResolvedGpuKind> kinds;

    /** Sets the specs of all GpuKind objects, by name. */
    public void setDeclared(Map<String, GpuKindSpec> specs) {
        if (!specs.equals(declared)) {
            declared = Map.copyOf(specs);
            kinds = null;
            Map.copyOf(nodes).forEach((name, node) -> setNode(name, node.labels(), node.allocatable()));
        }
    }

    public void setNode(Node node) {
        var labels = new HashMap<String, String>();
        // The strings are interned to save memory, because most nodes have the same labels.
        WireValues.mapOrEmpty(node.getMetadata().getLabels())
                .forEach((key, value) ->
                        labels.put(key.intern(), WireValues.textOr(value, "").intern()));
        var allocatable = new HashMap<String, Long>();
        WireValues.mapOrEmpty(node.getStatus() == null ? null : node.getStatus().getAllocatable())
                .forEach((resource, quantity) -> allocatable.put(resource.intern(), units(resource, quantity)));
        setNode(node.getMetadata().getName(), Map.copyOf(labels), Map.copyOf(allocatable));
    }

    private static long units(String resource, Quantity quantity) {
        try {
            return Quantities.amount(resource, quantity);
        } catch (IllegalArgumentException malformed) {
            return 0;
        }
    }

    public void setNode(String name, Map<String, String> labels, Map<String, Long> allocatable) {
        if (allocatable.keySet().stream().noneMatch(resource -> resource.contains("/"))) {
            removeNode(name);
            return;
        }
        var node = new GpuNode(labels, allocatable, NodeGpuResource.of(labels, allocatable, declared));
        count(node, 1);
        count(nodes.put(name, node), -1);
    }

    public void removeNode(String name) {
        count(nodes.remove(name), -1);
    }

    private void count(@Nullable GpuNode node, int change) {
        if (node != null) {
            int distinct = nodeCounts.size();
            node.gpus().forEach(gpu -> nodeCounts.merge(gpu, change, (a, b) -> a + b == 0 ? null : a + b));
            kinds = nodeCounts.size() == distinct ? kinds : null;
        }
    }

    /** By name. The map is immutable, and is worked out again only after a change that may matter. */
    public SortedMap<String, ResolvedGpuKind> kinds() {
        if (kinds == null) {
            var resolved = new TreeMap<String, ResolvedGpuKind>();
            declared.forEach((name, spec) -> resolved.put(name, ResolvedGpuKind.of(name, spec, nodeCounts.keySet())));
            kinds = Collections.unmodifiableSortedMap(resolved);
        }
        return kinds;
    }
}
