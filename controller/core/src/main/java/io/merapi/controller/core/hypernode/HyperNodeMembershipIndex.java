package io.merapi.controller.core.hypernode;

import static java.util.Objects.requireNonNull;

import io.merapi.api.WireValues;
import io.merapi.api.topology.HyperNodeMembership;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** The nodes and HyperNodes of the cluster. Selectors are matched when one of the two changes, and not for each plan. */
public final class HyperNodeMembershipIndex {
    /** {@code nodes} are the existing ones that it selects directly. */
    private record HyperNodeWithNodes(
            ExistingHyperNodeFacts facts, HyperNodeMembership membership, Set<String> nodes) {}

    private final Map<String, Map<String, String>> labelsByNode = new HashMap<>();
    private final Map<String, HyperNodeWithNodes> hyperNodes = new TreeMap<>();

    /** Says whether this is news. Most changes of a node are to its status, and are not. */
    public boolean putNode(String name, Map<String, String> labels) {
        if (labels.equals(labelsByNode.get(name))) {
            return false;
        }
        // Nodes have nearly all of their keys and values in common.
        labelsByNode.put(
                name,
                labels.entrySet().stream()
                        .collect(Collectors.toUnmodifiableMap(
                                label -> label.getKey().intern(),
                                label -> WireValues.textOr(label.getValue(), "").intern())));
        for (HyperNodeWithNodes hyperNodeWithNodes : hyperNodes.values()) {
            if (hyperNodeWithNodes.membership().hasNode(name, labels)) {
                hyperNodeWithNodes.nodes().add(name);
            } else {
                hyperNodeWithNodes.nodes().remove(name);
            }
        }
        return true;
    }

    public void removeNode(String name) {
        labelsByNode.remove(name);
        hyperNodes
                .values()
                .forEach(hyperNodeWithNodes -> hyperNodeWithNodes.nodes().remove(name));
    }

    public void put(ExistingHyperNodeFacts facts) {
        hyperNodes.compute(
                facts.ref().name(),
                (_, before) -> before != null && Objects.equals(before.facts().spec(), facts.spec())
                        ? new HyperNodeWithNodes(facts, before.membership(), before.nodes())
                        : matched(facts));
    }

    private HyperNodeWithNodes matched(ExistingHyperNodeFacts facts) {
        HyperNodeMembership hyperNodeMembership = HyperNodeMembership.of(facts.spec());
        var nodes = new HashSet<String>();
        for (String name :
                hyperNodeMembership.hasPatterns() ? labelsByNode.keySet() : hyperNodeMembership.namedNodes()) {
            Map<String, String> labels = labelsByNode.get(name);
            if (labels != null && hyperNodeMembership.hasNode(name, labels)) {
                nodes.add(name);
            }
        }
        return new HyperNodeWithNodes(facts, hyperNodeMembership, nodes);
    }

    public void remove(String hyperNode) {
        hyperNodes.remove(hyperNode);
    }

    Map<String, Map<String, String>> labelsByNode() {
        return Collections.unmodifiableMap(labelsByNode);
    }

    /** In the order of their names. */
    List<ExistingHyperNodeFacts> hyperNodes() {
        return hyperNodes.values().stream().map(HyperNodeWithNodes::facts).toList();
    }

    /** For each HyperNode, the distinct nodes in it and below it. Cycles and shared children count once. */
    Map<String, Integer> nodeCounts() {
        var children = new HashMap<String, List<String>>();
        hyperNodes.forEach(
                (name, hyperNodeWithNodes) -> children.put(name, childrenOf(hyperNodeWithNodes.membership())));
        var counts = new HashMap<String, Integer>();
        for (String top : hyperNodes.keySet()) {
            var nodes = new HashSet<String>();
            var reached = new HashSet<>(Set.of(top));
            for (var waiting = new ArrayDeque<>(reached); !waiting.isEmpty(); ) {
                String name = waiting.pop();
                nodes.addAll(requireNonNull(hyperNodes.get(name)).nodes());
                requireNonNull(children.get(name)).stream().filter(reached::add).forEach(waiting::push);
            }
            counts.put(top, nodes.size());
        }
        return counts;
    }

    private List<String> childrenOf(HyperNodeMembership hyperNodeMembership) {
        return hyperNodeMembership.hyperNodePatterns().isEmpty()
                ? hyperNodeMembership.namedHyperNodes().stream()
                        .filter(hyperNodes::containsKey)
                        .toList()
                : hyperNodes.keySet().stream()
                        .filter(hyperNodeMembership::hasHyperNode)
                        .toList();
    }
}
