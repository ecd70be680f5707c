package io.merapi.api.gpu;

import static java.util.Objects.requireNonNull;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Quantity;
import io.merapi.api.WireValues;
import io.merapi.api.resources.Quantities;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Works out a cluster's kinds of GPU: one for each GpuKind object, and derived ones for the nodes that those do not
 * select. Every service uses it, so all of them come to the same kinds. The result depends only on the present objects,
 * and not on their order. It is not thread-safe.
 */
public final class GpuKindResolver {
    /**
     * One GPU resource that a node lists.
     *
     * @param available false if it lists 0 units, as it does while the device plugin restarts
     * @param derived null if a GpuKind describes it
     */
    private record Listed(
            NodeGpuResource gpu,
            boolean available,
            @Nullable GpuKindSpec derived) {}

    private record GpuNode(Map<String, String> labels, Map<String, Long> allocatable, List<Listed> gpus) {}

    private final Map<String, GpuNode> nodes = new HashMap<>();

    /** How many nodes have each. Most nodes are alike, so few changes of a node can change the kinds. */
    private final Map<Listed, Integer> nodeCounts = new HashMap<>();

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
        var node = new GpuNode(labels, allocatable, listed(labels, allocatable));
        count(node, 1);
        count(nodes.put(name, node), -1);
    }

    /**
     * A node with 0 units keeps its kind in being, so that jobs are neither refused nor moved while a device plugin
     * restarts. But a kubelet also lists a resource for ever after the plugin has changed to another name.
     */
    private List<Listed> listed(Map<String, String> labels, Map<String, Long> allocatable) {
        var listed = new ArrayList<Listed>();
        allocatable.forEach((resource, units) -> {
            NodeGpuResource gpu = NodeGpuResource.of(resource, labels, allocatable, declared);
            if (gpu != null && !gpu.kind().isEmpty()) {
                listed.add(new Listed(
                        gpu,
                        units > 0,
                        declared.containsKey(gpu.kind()) ? null : DerivedGpuKinds.spec(resource, labels)));
            }
        });
        Set<String> vendorsAvailable = listed.stream()
                .filter(Listed::available)
                .map(GpuKindResolver::vendor)
                .collect(Collectors.toSet());
        listed.removeIf(each -> !each.available() && vendorsAvailable.contains(vendor(each)));
        return listed;
    }

    private static String vendor(Listed listed) {
        return GpuKindSpec.vendorOf(listed.gpu().resource());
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
            declared.forEach((name, spec) -> resolved.put(name, ResolvedGpuKind.of(name, spec, List.of())));
            nodeCounts.keySet().stream()
                    .collect(Collectors.groupingBy(listed -> listed.gpu().kind()))
                    .forEach((name, listed) -> resolved.put(name, resolve(name, listed)));
            kinds = Collections.unmodifiableSortedMap(resolved);
        }
        return kinds;
    }

    /** Nodes with 0 units count only if the kind has no others, because their sharing cannot always be told. */
    private ResolvedGpuKind resolve(String name, List<Listed> listed) {
        List<Listed> available = listed.stream().filter(Listed::available).toList();
        List<Listed> counted = available.isEmpty() ? listed : available;
        GpuKindSpec spec = counted.stream()
                .flatMap(each -> Stream.ofNullable(each.derived()))
                .reduce(DerivedGpuKinds::merge)
                .orElseGet(() -> requireNonNull(declared.get(name)));
        return ResolvedGpuKind.of(name, spec, counted.stream().map(Listed::gpu).toList());
    }
}
