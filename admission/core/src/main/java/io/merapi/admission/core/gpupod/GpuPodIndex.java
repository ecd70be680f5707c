package io.merapi.admission.core.gpupod;

import io.merapi.admission.core.nodes.NodeCapacityFacts;
import io.merapi.admission.core.nodes.NodeInventory;
import io.merapi.api.gpu.NodeGpuResource;
import io.merapi.api.labels.Requirement;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The pods of a {@link GpuPodCache} by node, group and class, for one inventory of nodes. It is updated pod by pod, so
 * that a review need not visit every pod of the cluster. It may be used only under the cache's lock.
 */
final class GpuPodIndex {
    /** A number of pods of one class, which are either all in the new pod's group or all outside it. */
    record Pods(PodClass like, int count, boolean inGroup) {}

    /** The pods of one class. They share this object, so that they can be counted without comparing classes. */
    private static final class Tally {
        final PodClass like;
        int count;

        Tally(PodClass like) {
            this.like = like;
        }
    }

    private record Entry(GpuPodFacts pod, Tally tally, boolean assumed) {}

    /** A node with its GPUs of one kind. It remembers what its pods use, until one of them changes. */
    static final class GpuNode {
        private final String name;
        private final NodeUsage empty;
        private final List<Entry> pods = new ArrayList<>();
        private final Map<Integer, NodeUsage> afterEviction = new HashMap<>(2);
        private @Nullable NodeUsage now;

        private GpuNode(NodeCapacityFacts facts, NodeGpuResource gpu) {
            this.name = facts.label(Requirement.NODE_NAME);
            this.empty = NodeUsage.none(facts, gpu);
        }

        String name() {
            return name;
        }

        NodeUsage whenEmpty() {
            return empty;
        }

        NodeUsage now() {
            if (now == null) {
                now = usageOf(_ -> true);
            }
            return now;
        }

        NodeUsage afterEviction(int preemptor) {
            return afterEviction.computeIfAbsent(
                    preemptor,
                    _ -> pods.stream().allMatch(entry -> entry.tally().like.staysFor(preemptor))
                            ? now()
                            : usageOf(like -> like.staysFor(preemptor)));
        }

        private NodeUsage usageOf(Predicate<PodClass> counted) {
            NodeUsage usage = empty;
            for (Entry entry : pods) {
                usage = counted.test(entry.tally().like)
                        ? usage.plus(entry.pod().demand(), 1)
                        : usage;
            }
            return usage;
        }

        private void podsChanged() {
            now = null;
            afterEviction.clear();
        }
    }

    /**
     * The nodes of one kind of GPU.
     *
     * @param gpu the GPUs of the first of them
     * @param cards how many whole cards those in service have
     */
    record KindNodes(NodeGpuResource gpu, List<GpuNode> all, List<GpuNode> inService, double cards) {
        private static KindNodes of(List<GpuNode> all) {
            List<GpuNode> inService =
                    all.stream().filter(node -> node.empty.node().inService()).toList();
            double cards = inService.stream()
                    .mapToDouble(node ->
                            new GpuPodFacts.Demand(node.empty.node().allocatable(), 0).cardsOn(node.empty.gpu()))
                    .sum();
            return new KindNodes(all.getFirst().empty.gpu(), all, inService, cards);
        }
    }

    private final Map<String, List<GpuNode>> nodesByName = new HashMap<>();
    private final Map<String, KindNodes> nodesByKind = new HashMap<>();
    private final Map<String, Entry> entries = new HashMap<>();
    private final Map<String, Map<String, Entry>> byGroup = new HashMap<>();
    private final Map<PodClass, Tally> tallies = new LinkedHashMap<>();

    GpuPodIndex(NodeInventory inventory) {
        Map<String, List<GpuNode>> byKind = new HashMap<>();
        for (NodeInventory.NodeWithGpus node : inventory.nodes()) {
            for (NodeGpuResource gpu : node.gpus()) {
                var gpuNode = new GpuNode(node.facts(), gpu);
                nodesByName
                        .computeIfAbsent(gpuNode.name, _ -> new ArrayList<>(1))
                        .add(gpuNode);
                byKind.computeIfAbsent(gpu.kind(), _ -> new ArrayList<>()).add(gpuNode);
            }
        }
        byKind.forEach((kind, nodes) -> nodesByKind.put(kind, KindNodes.of(nodes)));
    }

    /** The key is the UID of the pod, or of its review if it is only assumed. */
    void put(String key, GpuPodFacts pod, boolean assumed) {
        remove(key);
        List<NodeGpuResource> gpus = pod.node().isEmpty()
                ? Stream.ofNullable(nodesByKind.get(pod.kind()))
                        .map(KindNodes::gpu)
                        .toList()
                : nodesOf(pod).stream().map(node -> node.empty.gpu()).toList();
        var entry = new Entry(pod, tallies.computeIfAbsent(PodClass.of(pod, gpus), Tally::new), assumed);
        entry.tally().count++;
        entries.put(key, entry);
        if (!pod.group().isEmpty()) {
            byGroup.computeIfAbsent(pod.group(), _ -> new LinkedHashMap<>(2)).put(key, entry);
        }
        for (GpuNode node : nodesOf(pod)) {
            node.pods.add(entry);
            node.podsChanged();
        }
    }

    void remove(String key) {
        Entry entry = entries.remove(key);
        if (entry == null) {
            return;
        }
        if (--entry.tally().count == 0) {
            tallies.remove(entry.tally().like);
        }
        byGroup.computeIfPresent(entry.pod().group(), (_, members) -> {
            members.remove(key);
            return members.isEmpty() ? null : members;
        });
        for (GpuNode node : nodesOf(entry.pod())) {
            node.pods.remove(entry);
            node.podsChanged();
        }
    }

    private List<GpuNode> nodesOf(GpuPodFacts pod) {
        return nodesByName.getOrDefault(pod.node(), List.of());
    }

    /** Null if no node has the kind. */
    @Nullable
    KindNodes nodesOf(String kind) {
        return nodesByKind.get(kind);
    }

    /** The other pods of this pod's group, watched or assumed. */
    Stream<GpuPodFacts> groupOf(GpuPodFacts pod) {
        return members(pod).map(Entry::pod);
    }

    Stream<GpuPodFacts> watchedGroupOf(GpuPodFacts pod) {
        return members(pod).filter(entry -> !entry.assumed()).map(Entry::pod);
    }

    private Stream<Entry> members(GpuPodFacts pod) {
        return byGroup.getOrDefault(pod.group(), Map.of()).values().stream()
                .filter(entry -> entry.pod().isInGroupOf(pod));
    }

    /** All the pods, as this new pod sees them. */
    List<Pods> podsBeside(GpuPodFacts pod) {
        Map<Tally, Integer> inGroup = new HashMap<>();
        members(pod).forEach(entry -> inGroup.merge(entry.tally(), 1, Integer::sum));
        List<Pods> pods = new ArrayList<>();
        for (Tally tally : tallies.values()) {
            int members = inGroup.getOrDefault(tally, 0);
            if (members > 0) {
                pods.add(new Pods(tally.like, members, true));
            }
            if (members < tally.count) {
                pods.add(new Pods(tally.like, tally.count - members, false));
            }
        }
        return pods;
    }
}
