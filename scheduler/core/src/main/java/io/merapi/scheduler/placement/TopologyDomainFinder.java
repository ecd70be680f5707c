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

/** Finds the topology domains (HyperNodes) in which pods with a network tier limit may be placed. */
public record TopologyDomainFinder(HyperNodeCache hyperNodes, Framework framework) {
    /**
     * The domains within the tier limit that contain all the nodes already in use, whatever runs in them now. Lowest
     * tier first.
     */
    public Stream<TopologyDomain> permitted(
            @Nullable NetworkTierLimit tierLimit, Collection<NodeInfo> inUse, TopologyDomain within) {
        OptionalLong limit = tierLimit == null ? OptionalLong.empty() : hyperNodes.highestTier(tierLimit);
        if (limit.isEmpty()) {
            return tierLimit == null ? Stream.of(within) : Stream.empty();
        }
        long withinTier = within.isWholeCluster() ? hyperNodes.rootTier() : within.tier();
        List<TopologyDomain> candidates = inUse.isEmpty()
                ? hyperNodes.domains()
                : hyperNodes.domainsOf(inUse.iterator().next());
        return Stream.concat(
                candidates.stream()
                        .filter(domain -> domain.tier() <= limit.getAsLong()
                                && !domain.equals(within)
                                && domain.containsAll(inUse)
                                && within.containsAll(domain.nodes())),
                withinTier <= limit.getAsLong() ? Stream.of(within) : Stream.empty());
    }

    /**
     * The permitted domains that have enough free capacity in total. Within a tier the highest score goes first, which
     * is the fullest domain, so that empty domains stay free.
     */
    List<TopologyDomain> withFreeCapacity(
            @Nullable NetworkTierLimit tierLimit,
            Collection<NodeInfo> inUse,
            TopologyDomain within,
            ResourceVector minResources) {
        return permitted(tierLimit, inUse, within)
                .filter(domain -> domain.isWholeCluster() || minResources.fitsIn(domain.free()))
                .sorted(Comparator.comparingLong(TopologyDomain::tier)
                        .thenComparingDouble(
                                domain -> domain.isWholeCluster() ? 0 : -framework.domainScore(domain, minResources)))
                .toList();
    }

    public static Set<NodeInfo> nodesOf(Collection<Assignment> assignments) {
        return assignments.stream().map(Assignment::node).collect(Collectors.toCollection(LinkedHashSet::new));
    }
}
