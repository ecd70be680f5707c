package io.merapi.controller.core.hypernode;

import io.merapi.api.Keys;
import io.merapi.api.topology.HyperNode;
import io.merapi.api.topology.HyperNodeMember;
import io.merapi.api.topology.HyperNodeSpec;
import io.merapi.api.topology.MemberType;
import java.util.Map;
import java.util.NavigableSet;
import java.util.TreeMap;

/**
 * A HyperNode as the nodes' labels describe it.
 *
 * @param key the label that its nodes share, which is also the name of its tier
 * @param members nodes in tier 1, and HyperNodes above
 */
record DiscoveredHyperNode(String name, int tier, String key, String value, NavigableSet<String> members) {
    Map<String, String> labels() {
        var labels = new TreeMap<>(Map.of(key, value));
        labels.put(Keys.TOPOLOGY_SOURCE, DiscoveryConfig.SOURCE);
        return labels;
    }

    HyperNodeSpec spec() {
        MemberType type = tier == 1 ? MemberType.NODE : MemberType.HYPER_NODE;
        return new HyperNodeSpec(
                tier,
                key,
                members.stream()
                        .map(member -> HyperNodeMember.named(type, member))
                        .toList(),
                Map.of());
    }

    HyperNode manifest() {
        var hyperNode = new HyperNode();
        hyperNode.getMetadata().setName(name);
        hyperNode.getMetadata().setLabels(labels());
        hyperNode.setSpec(spec());
        return hyperNode;
    }
}
