package io.merapi.scheduler.preemption;

import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.NodeInfo;
import io.merapi.scheduler.cache.Shape;
import io.merapi.scheduler.cache.TopologyDomain;
import io.merapi.scheduler.config.ActionSettings;
import io.merapi.scheduler.facts.podgroup.GangTopology;
import io.merapi.scheduler.framework.Framework;
import io.merapi.scheduler.placement.GangRequest;
import io.merapi.scheduler.placement.PlacementAttempt;
import io.merapi.scheduler.placement.Placer;
import io.merapi.scheduler.placement.TopologyDomainFinder;
import io.merapi.scheduler.resources.ResourceIndex;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Lists the orders in which it is worth trying victims for one preemptor. None of them is the best in every cluster.
 */
record VictimOrders(ClusterCache cache, Framework framework, Placer placer, Preemptor preemptor) {
    private static final int MAX_SHAPES = 3;

    /**
     * Three orders for each topology domain that the preemptor may use: node by node, the cheapest bundles first, and
     * over nodes that share victims.
     */
    Stream<Stream<VictimBundle>> of(List<VictimBundle> candidates) {
        List<VictimsPerNode> steps = victimsPerNode(candidates);
        return domains(steps.getFirst()).stream().flatMap(domain -> {
            List<VictimBundle> cheapest = candidates.stream()
                    .filter(victimBundle -> victimBundle.touches(domain))
                    .toList();
            Stream<VictimBundle> byNode = Stream.of(
                            steps.stream().flatMap(each -> each.enough(domain)),
                            steps.stream().flatMap(each -> each.all(domain)),
                            cheapest.stream())
                    .flatMap(part -> part);
            return Stream.of(byNode, cheapest.stream(), steps.stream().flatMap(each -> each.sharingVictims(domain)));
        });
    }

    /**
     * The victims per node for each of the preemptor's three largest shapes. A gang that must be on a single node
     * counts as one large pod.
     */
    private List<VictimsPerNode> victimsPerNode(List<VictimBundle> candidates) {
        PlacementAttempt attempt = placer.attempt(preemptor.queue(), preemptor.request());
        Gang gang = preemptor.gang();
        boolean asOne = gang.topology().singleNode();
        Set<NodeInfo> inUse = asOne ? TopologyDomainFinder.nodesOf(gang.assignments()) : Set.of();
        Map<Shape, List<GangRequest.PodSet>> byShape = preemptor.request().podSets().stream()
                .collect(Collectors.groupingBy(GangRequest.PodSet::shape, LinkedHashMap::new, Collectors.toList()));
        return byShape.values().stream()
                .sorted(Comparator.comparingDouble(alike -> -alike.getFirst()
                        .shape()
                        .request()
                        .dominantShare(cache.nodes().allocatable(), resource -> resource != ResourceIndex.PODS)))
                .limit(asOne ? 1 : MAX_SHAPES)
                .map(alike -> new VictimsPerNode(
                        cache.nodes(),
                        candidates,
                        asOne
                                ? attempt.minResources()
                                : alike.getFirst()
                                        .shape()
                                        .request()
                                        .plus(attempt.devices().ofOnePod(alike.getFirst())),
                        alike.getFirst().shape().cards(),
                        asOne
                                ? 1
                                : (int) Math.min(
                                        preemptor.request().minimum().total(),
                                        alike.stream()
                                                .mapToLong(GangRequest.PodSet::count)
                                                .sum()),
                        node -> node.nodeClass() != null
                                && attempt.allows(alike.getFirst(), node.nodeClass())
                                && (inUse.isEmpty() || inUse.contains(node))
                                && cache.deviceSupply()
                                        .hasDevicesFor(alike.getFirst().key(), node)))
                .toList();
    }

    /**
     * The domains to search. Nobody is evicted for a soft topology limit. For a hard one, the widest HyperNodes that it
     * allows offer the most choice.
     */
    private List<TopologyDomain> domains(VictimsPerNode steps) {
        GangTopology.NetworkTierLimit networkTierLimit =
                preemptor.gang().topology().tierLimit();
        if (networkTierLimit == null || !networkTierLimit.hard()) {
            return List.of(TopologyDomain.WHOLE_CLUSTER);
        }
        List<TopologyDomain> widest = new ArrayList<>();
        for (TopologyDomain domain : new TopologyDomainFinder(cache.hyperNodes(), framework)
                .permitted(
                        networkTierLimit,
                        TopologyDomainFinder.nodesOf(preemptor.gang().assignments()),
                        TopologyDomain.WHOLE_CLUSTER)
                .toList()
                .reversed()) {
            if (widest.stream().noneMatch(wider -> wider.containsAll(domain.nodes()))) {
                widest.add(domain);
            }
        }
        Map<TopologyDomain, Integer> ranks = widest.stream().collect(Collectors.toMap(domain -> domain, steps::rank));
        ActionSettings settings = framework.config().actionSettings();
        return widest.reversed().stream()
                .sorted(Comparator.comparing(domain -> ranks.getOrDefault(domain, 0)))
                .limit(Math.max(
                        settings.preempt().maxDomains(), settings.reclaim().maxDomains()))
                .toList();
    }
}
