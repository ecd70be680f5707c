package io.merapi.scheduler.placement;

import io.merapi.scheduler.cache.Assignment;
import io.merapi.scheduler.cache.HyperNodeCache;
import io.merapi.scheduler.cache.NodeInfo;
import io.merapi.scheduler.cache.TopologyDomain;
import io.merapi.scheduler.facts.podgroup.GangTopology.NetworkTierLimit;
import io.merapi.scheduler.framework.Framework;
import io.merapi.scheduler.resources.ResourceVector;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The parts of the network in which pods with a span may go. */
public record TopologyDomainFinder(HyperNodeCache network, Framework policy) {
    /** Those that could hold the pods and the nodes that are already in use, whatever runs there now. Lowest tier first. */
    public Stream<TopologyDomain> permitted(
            @Nullable NetworkTierLimit networkTierLimit, Collection<NodeInfo> inUse, TopologyDomain within) {
        OptionalLong limit = networkTierLimit == null ? OptionalLong.empty() : network.highestTier(networkTierLimit);
        if (limit.isEmpty()) {
            return networkTierLimit == null ? Stream.of(within) : Stream.empty();
        }
        long withinTier = within.isWholeCluster() ? network.rootTier() : within.tier();
        List<TopologyDomain> candidates = inUse.isEmpty()
                ? network.domains()
                : network.domainsOf(inUse.iterator().next());
        return Stream.concat(
                candidates.stream()
                        .filter(domain -> domain.tier() <= limit.getAsLong()
                                && !domain.equals(within)
                                && domain.containsAll(inUse)
                                && within.containsAll(domain.nodes())),
                withinTier <= limit.getAsLong() ? Stream.of(within) : Stream.empty());
    }

    /** Those that may have the room now. Of one tier the fullest goes first, so that empty ones stay whole. */
    List<TopologyDomain> withFreeCapacity(
            @Nullable NetworkTierLimit networkTierLimit,
            Collection<NodeInfo> inUse,
            TopologyDomain within,
            ResourceVector least) {
        return permitted(networkTierLimit, inUse, within)
                .filter(domain -> domain.isWholeCluster() || least.fitsIn(domain.free()))
                .sorted(Comparator.comparingLong(TopologyDomain::tier)
                        .thenComparingDouble(
                                domain -> domain.isWholeCluster() ? 0 : -policy.domainScore(domain, least)))
                .toList();
    }

    public static Set<NodeInfo> nodesOf(Collection<Assignment> assignments) {
        return assignments.stream().map(Assignment::node).collect(Collectors.toCollection(LinkedHashSet::new));
    }
}
