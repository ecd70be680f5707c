package io.merapi.controller.core.hypernode;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.UUID;

/** Works out the HyperNodes that the nodes' labels describe. The same labels always give the same names. */
final class LabelDiscovery {
    private static final int MAX_SEGMENT_LENGTH = 16;

    private record NodeLabel(String key, String value) {}

    /**
     * One node's labels for one topology, from tier 1 up to the first that it lacks. Tiers are assigned from the top
     * down, and {@code parent} is the HyperNode of the tier assigned last.
     */
    private record NodeLabelPath(String node, List<NodeLabel> labels, String parent) {}

    private final DiscoveryConfig config;
    private final Map<String, DiscoveredHyperNode> hyperNodes = new TreeMap<>();

    private LabelDiscovery(DiscoveryConfig config) {
        this.config = config;
    }

    static Map<String, DiscoveredHyperNode> of(DiscoveryConfig config, Map<String, Map<String, String>> labelsByNode) {
        var discovery = new LabelDiscovery(config);
        List<NodeLabelPath> paths = config.topologies().values().stream()
                .flatMap(keys ->
                        labelsByNode.entrySet().stream().map(node -> pathOf(node.getKey(), node.getValue(), keys)))
                .filter(path -> !path.labels().isEmpty())
                .toList();
        for (int tier = paths.stream()
                        .mapToInt(path -> path.labels().size())
                        .max()
                        .orElse(0);
                tier >= 1;
                tier--) {
            paths = discovery.assignTier(paths, tier);
        }
        paths.forEach(path -> discovery.addMember(path.parent(), path.node()));
        return discovery.hyperNodes;
    }

    private static NodeLabelPath pathOf(String node, Map<String, String> labels, List<String> keys) {
        return new NodeLabelPath(
                node,
                keys.stream()
                        .takeWhile(labels::containsKey)
                        .map(key -> new NodeLabel(key, labels.getOrDefault(key, "")))
                        .toList(),
                "");
    }

    private List<NodeLabelPath> assignTier(List<NodeLabelPath> paths, int tier) {
        var next = new ArrayList<NodeLabelPath>();
        var byLabel = new LinkedHashMap<NodeLabel, List<NodeLabelPath>>();
        for (NodeLabelPath path : paths) {
            if (path.labels().size() < tier) {
                next.add(path);
            } else {
                byLabel.computeIfAbsent(path.labels().get(tier - 1), _ -> new ArrayList<>())
                        .add(path);
            }
        }
        byLabel.forEach((label, sameLabel) -> {
            // The same value under different parents, such as rack 1 in two halls, gives separate HyperNodes. A
            // HyperNode with two parents would break the tree.
            boolean ambiguous = sameLabel.stream()
                            .map(NodeLabelPath::parent)
                            .filter(parent -> !parent.isEmpty())
                            .distinct()
                            .count()
                    > 1;
            var names = new HashMap<String, String>();
            for (NodeLabelPath path : sameLabel) {
                String name = names.computeIfAbsent(
                        ambiguous ? path.parent() : "", scope -> addHyperNode(tier, label, scope));
                if (!path.parent().isEmpty()) {
                    addMember(path.parent(), name);
                }
                next.add(new NodeLabelPath(path.node(), path.labels(), name));
            }
        });
        return next;
    }

    private String addHyperNode(int tier, NodeLabel label, String scope) {
        // Topologies that have a tier in common share its HyperNodes.
        String topology = config.topologies().entrySet().stream()
                .filter(keys -> keys.getValue().indexOf(label.key()) == tier - 1)
                .findFirst()
                .orElseThrow()
                .getKey();
        String digest = UUID.nameUUIDFromBytes(
                        String.join(" ", label.key(), label.value(), scope).getBytes(UTF_8))
                .toString()
                .substring(0, 8);
        String name = String.join(
                        "-", "hypernode", nameSegment(topology), "tier" + tier, nameSegment(label.value()), digest)
                .replaceAll("-+", "-");
        hyperNodes.put(name, new DiscoveredHyperNode(name, tier, label.key(), label.value(), new TreeSet<>()));
        return name;
    }

    private void addMember(String hyperNode, String member) {
        requireNonNull(hyperNodes.get(hyperNode)).members().add(member);
    }

    private static String nameSegment(String text) {
        String word = text.toLowerCase(Locale.ROOT).replaceAll("[^a-z0-9]", "-");
        return word.substring(0, Math.min(word.length(), MAX_SEGMENT_LENGTH));
    }
}
