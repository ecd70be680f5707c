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

/**
 * Which nodes each HyperNode selects. Selectors are matched when a node or a HyperNode changes, and not again for each
 * plan.
 */
public final class HyperNodeMembershipIndex {
    /** {@code nodes} are the existing ones that it selects directly. */
    private record HyperNodeWithNodes(
            ExistingHyperNodeFacts facts, HyperNodeMembership membership, Set<String> nodes) {}

    private final Map<String, Map<String, String>> labelsByNode = new HashMap<>();
    private final Map<String, HyperNodeWithNodes> hyperNodes = new TreeMap<>();

    /** Returns whether the labels have changed. Most updates of a node change only its status. */
    public boolean putNode(String name, Map<String, String> labels) {
        if (labels.equals(labelsByNode.get(name))) {
            return false;
        }
        // The strings are interned, because nodes share nearly all of their label keys and values.
        labelsByNode.put(
                name,
                labels.entrySet().stream()
                        .collect(Collectors.toUnmodifiableMap(
                                label -> label.getKey().intern(),
                                label -> WireValues.textOr(label.getValue(), "").intern())));
        for (HyperNodeWithNodes entry : hyperNodes.values()) {
            if (entry.membership().hasNode(name, labels)) {
                entry.nodes().add(name);
            } else {
                entry.nodes().remove(name);
            }
        }
        return true;
    }

    public void removeNode(String name) {
        labelsByNode.remove(name);
        hyperNodes.values().forEach(entry -> entry.nodes().remove(name));
    }

    public void put(ExistingHyperNodeFacts facts) {
        hyperNodes.compute(
                facts.ref().name(),
                (_, before) -> before != null && Objects.equals(before.facts().spec(), facts.spec())
                        ? new HyperNodeWithNodes(facts, before.membership(), before.nodes())
                        : matched(facts));
    }

    private HyperNodeWithNodes matched(ExistingHyperNodeFacts facts) {
        HyperNodeMembership membership = HyperNodeMembership.of(facts.spec());
        var nodes = new HashSet<String>();
        for (String name : membership.hasPatterns() ? labelsByNode.keySet() : membership.namedNodes()) {
            Map<String, String> labels = labelsByNode.get(name);
            if (labels != null && membership.hasNode(name, labels)) {
                nodes.add(name);
            }
        }
        return new HyperNodeWithNodes(facts, membership, nodes);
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
        hyperNodes.forEach((name, entry) -> children.put(name, childrenOf(entry.membership())));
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

    private List<String> childrenOf(HyperNodeMembership membership) {
        return membership.hyperNodePatterns().isEmpty()
                ? membership.namedHyperNodes().stream()
                        .filter(hyperNodes::containsKey)
                        .toList()
                : hyperNodes.keySet().stream().filter(membership::hasHyperNode).toList();
    }
}
