package io.merapi.scheduler.cache;

import static java.util.Objects.requireNonNull;

import io.merapi.scheduler.facts.HyperNodeFacts;
import io.merapi.scheduler.facts.podgroup.GangTopology;
import io.merapi.scheduler.resources.ResourceVector;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The HyperNodes, resolved to the nodes in them. That is done again when it is first needed after a HyperNode or a node
 * has changed.
 */
public final class HyperNodeCache {
    private final NodeCache nodes;
    private final Map<String, HyperNodeFacts> byName = new TreeMap<>();
    private List<TopologyDomain> domains = List.of();
    private final ClusterEventCounters events;
    private final ClusterEventCounters.Subscription membershipEvents;

    HyperNodeCache(NodeCache nodes, ClusterEventCounters events) {
        this.events = events;
        this.membershipEvents = events.subscribe(Set.of(ClusterEvent.NODE_CHANGED, ClusterEvent.HYPERNODE_CHANGED));
        this.nodes = nodes;
    }

    /** The HyperNodes that contain any node, lowest tier first. */
    public List<TopologyDomain> domains() {
        if (membershipEvents.take()) {
            resolve();
        }
        return domains;
    }

    /** The HyperNodes that contain the node, lowest tier first. */
    public List<TopologyDomain> domainsOf(NodeInfo node) {
        return domains().isEmpty() ? List.of() : node.domains;
    }

    /** The tier of the whole cluster: one above every HyperNode. */
    public long rootTier() {
        return ResourceVector.sum(
                byName.values().stream().mapToLong(HyperNodeFacts::tier).max().orElse(0), 1);
    }

    /** The highest tier that the pods may span. Empty if the limit names a tier that no HyperNode has. */
    public OptionalLong highestTier(GangTopology.NetworkTierLimit networkTierLimit) {
        if (!networkTierLimit.hard() || networkTierLimit.tier() != null) {
            return OptionalLong.of(networkTierLimit.hard() ? requireNonNull(networkTierLimit.tier()) : Long.MAX_VALUE);
        }
        return byName.values().stream()
                .filter(each -> each.tierName().equals(networkTierLimit.tierName()))
                .mapToLong(HyperNodeFacts::tier)
                .min();
    }

    /** Sets a HyperNode, or with null removes it. */
    void update(String name, @Nullable HyperNodeFacts facts) {
        events.recordIf(
                !Objects.equals(facts, facts == null ? byName.remove(name) : byName.put(name, facts)),
                ClusterEvent.HYPERNODE_CHANGED);
    }

    /** A HyperNode counts as a member of another only if its tier is lower, so there can be no loop. */
    private void resolve() {
        nodes.all().forEach(node -> node.domains = List.of());
        List<TopologyDomain> resolved = new ArrayList<>();
        for (HyperNodeFacts facts : byName.values().stream()
                .sorted(Comparator.comparingLong(HyperNodeFacts::tier))
                .toList()) {
            Set<NodeInfo> members = new TreeSet<>(Comparator.comparing(NodeInfo::name));
            if (facts.members().hasPatterns()) {
                nodes.all()
                        .filter(node -> facts.members()
                                .hasNode(node.name(), node.facts().labels()))
                        .forEach(members::add);
            } else {
                facts.members().namedNodes().forEach(name -> nodes.find(name).ifPresent(members::add));
            }
            resolved.stream()
                    .takeWhile(lower -> lower.tier() < facts.tier())
                    .filter(lower -> facts.members().hasHyperNode(lower.name()))
                    .forEach(lower -> members.addAll(lower.nodes()));
            if (!members.isEmpty()) {
                var domain = new TopologyDomain(facts.name(), facts.tier(), new LinkedHashSet<>(members));
                resolved.add(domain);
                members.forEach(node -> node.domains =
                        Stream.concat(node.domains.stream(), Stream.of(domain)).toList());
            }
        }
        domains = List.copyOf(resolved);
    }
}
