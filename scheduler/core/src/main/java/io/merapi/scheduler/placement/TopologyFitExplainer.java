package io.merapi.scheduler.placement;

import static java.util.Objects.requireNonNull;

import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.GangMinimum;
import io.merapi.scheduler.cache.NodeClass;
import io.merapi.scheduler.cache.PodStage;
import io.merapi.scheduler.cache.TopologyDomain;
import io.merapi.scheduler.cache.WaitReason;
import io.merapi.scheduler.cache.WaitReason.Code;
import io.merapi.scheduler.facts.podgroup.GangTopology;
import io.merapi.scheduler.framework.Framework;
import io.merapi.scheduler.placement.GangRequest.PodSet;
import io.merapi.scheduler.resources.ResourceVector;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Explains why a gang that must stay on one node, one CPU architecture or one HyperNode fits in none of them, even if
 * they were empty.
 */
record TopologyFitExplainer(ClusterCache cache, Framework framework) {
    /** Words such as "on one node" for a message, or null if the gang may spread over the whole cluster. */
    static @Nullable String describe(GangTopology topology) {
        if (topology.singleNode()) {
            return "on one node";
        }
        return topology.tierLimit() != null && topology.tierLimit().hard() ? "within " + topology.tierLimit() : null;
    }

    /** Null if some node or HyperNode that the gang may use might be large enough. */
    @Nullable
    WaitReason explain(PlacementAttempt attempt, Gang gang) {
        GangTopology topology = gang.topology();
        Optional<GangTopology.NetworkTierLimit> unknown = Stream.concat(
                        Stream.ofNullable(topology.tierLimit()),
                        topology.subGroupPolicies().stream()
                                .flatMap(subGroupPolicy -> Stream.ofNullable(subGroupPolicy.tierLimit())))
                .filter(tierLimit -> cache.hyperNodes().highestTier(tierLimit).isEmpty())
                .findFirst();
        if (unknown.isPresent()) {
            return new WaitReason(
                    Code.NO_MATCHING_NODE,
                    "no HyperNode has the tier name \"" + unknown.get().tierName() + "\"");
        }
        List<PlacementAttempt> perArchitecture = PerArchitecturePlacer.of(attempt, gang);
        if (!perArchitecture.isEmpty() && perArchitecture.stream().allMatch(EmptyClusterFit::isImpossible)) {
            return tooLarge(attempt.request, " pods need ", "on one architecture");
        }
        if (topology.isNone()) {
            return null;
        }
        String topologyLimit = describe(topology);
        Stream<List<NodeClass>> places =
                topology.singleNode() ? attempt.usableNodeClasses().map(List::of) : domainsWithin(topology.tierLimit());
        if (topologyLimit != null && places.noneMatch(place -> mayFit(attempt, attempt.request, place))) {
            return tooLarge(attempt.request, " pods need ", topologyLimit);
        }
        return gang.pods().count(PodStage.PLACED) > 0
                ? null
                : IntStream.range(0, topology.subGroupPolicies().size())
                        .mapToObj(position -> explainRequiredSubGroups(
                                attempt, topology.subGroupPolicies().get(position), position))
                        .filter(Objects::nonNull)
                        .findFirst()
                        .orElse(null);
    }

    private @Nullable WaitReason explainRequiredSubGroups(
            PlacementAttempt attempt, GangTopology.SubGroupPolicyFacts subGroupPolicy, int position) {
        GangTopology.NetworkTierLimit tierLimit = subGroupPolicy.tierLimit();
        if (subGroupPolicy.minSubGroups() == 0 || tierLimit == null || !tierLimit.hard()) {
            return null;
        }
        Map<GangTopology.SubGroupKey, List<PodSet>> bySubGroup = new LinkedHashMap<>();
        for (PodSet podSet : attempt.request.podSets()) {
            GangTopology.SubGroupKey subGroupKey = podSet.key().constraints().subGroup();
            if (subGroupKey != null && subGroupKey.policyIndex() == position) {
                bySubGroup.computeIfAbsent(subGroupKey, _ -> new ArrayList<>()).add(podSet);
            }
        }
        List<GangRequest> whole = bySubGroup.values().stream()
                .map(podSets -> new GangRequest(new GangMinimum(subGroupPolicy.size(), Map.of()), podSets))
                .filter(request -> request.unmetMinimum(PodSet::count).isMet())
                .toList();
        return whole.isEmpty()
                        || whole.stream()
                                .anyMatch(request ->
                                        domainsWithin(tierLimit).anyMatch(place -> mayFit(attempt, request, place)))
                ? null
                : tooLarge(
                        whole.getFirst(),
                        " pods of a sub-group of policy \"" + subGroupPolicy.name() + "\" need ",
                        "within " + tierLimit);
    }

    private WaitReason tooLarge(GangRequest request, String who, String where) {
        return new WaitReason(
                Code.GANG_TOO_LARGE,
                request.minimum().total() + who + cache.resources().describe(request.minResources()) + " " + where
                        + ", and none that they may use is large enough");
    }

    private Stream<List<NodeClass>> domainsWithin(GangTopology.@Nullable NetworkTierLimit tierLimit) {
        return new TopologyDomainFinder(cache.hyperNodes(), framework)
                .permitted(tierLimit, List.of(), TopologyDomain.WHOLE_CLUSTER)
                .map(domain -> (domain.isWholeCluster() ? cache.nodes().all() : domain.nodes().stream())
                        .map(node -> requireNonNull(node.nodeClass()))
                        .toList());
    }

    private static boolean mayFit(PlacementAttempt attempt, GangRequest request, List<NodeClass> place) {
        return request.minResources()
                        .fitsIn(place.stream()
                                .map(nodeClass -> nodeClass.traits().allocatable())
                                .reduce(ResourceVector.NONE, ResourceVector::plus))
                && request.unmetMinimum(podSet -> place.stream()
                                .filter(nodeClass -> attempt.allows(podSet, nodeClass))
                                .mapToLong(nodeClass ->
                                        nodeClass.capacityWhenEmpty().copies(podSet.shape()))
                                .sum())
                        .isMet();
    }
}
