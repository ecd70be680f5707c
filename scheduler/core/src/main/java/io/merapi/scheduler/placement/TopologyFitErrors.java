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

/** Explains why a gang that must stay on one node, one architecture or one HyperNode would fit in none, even an empty one. */
record TopologyFitErrors(ClusterCache cluster, Framework policy) {
    /** Null if the gang may spread over the whole cluster. */
    static @Nullable String describe(GangTopology gangTopology) {
        if (gangTopology.singleNode()) {
            return "on one node";
        }
        return gangTopology.tierLimit() != null && gangTopology.tierLimit().hard()
                ? "within " + gangTopology.tierLimit()
                : null;
    }

    /** Null if some node or HyperNode that the gang is confined to might be large enough. */
    @Nullable
    WaitReason explain(PlacementAttempt placementAttempt, Gang gang) {
        GangTopology gangTopology = gang.topology();
        Optional<GangTopology.NetworkTierLimit> unknown = Stream.concat(
                        Stream.ofNullable(gangTopology.tierLimit()),
                        gangTopology.subGroupPolicies().stream()
                                .flatMap(subGroupPolicy -> Stream.ofNullable(subGroupPolicy.tierLimit())))
                .filter(networkTierLimit ->
                        cluster.hyperNodes().highestTier(networkTierLimit).isEmpty())
                .findFirst();
        if (unknown.isPresent()) {
            return new WaitReason(
                    Code.NO_MATCHING_NODE,
                    "no HyperNode has the tier name \"" + unknown.get().tierName() + "\"");
        }
        List<PlacementAttempt> perArchitecture = placementAttempt.byArchitecture(gang);
        if (!perArchitecture.isEmpty() && perArchitecture.stream().allMatch(PlacementAttempt::failsOnEmptyNodes)) {
            return tooLarge(placementAttempt.request, " pods need ", "on one architecture");
        }
        if (gangTopology.isNone()) {
            return null;
        }
        String confinement = describe(gangTopology);
        Stream<List<NodeClass>> places = gangTopology.singleNode()
                ? placementAttempt.usableNodeClasses().map(List::of)
                : domainsWithin(gangTopology.tierLimit());
        if (confinement != null
                && places.noneMatch(place -> mayFit(placementAttempt, placementAttempt.request, place))) {
            return tooLarge(placementAttempt.request, " pods need ", confinement);
        }
        return gang.pods().count(PodStage.PLACED) > 0
                ? null
                : IntStream.range(0, gangTopology.subGroupPolicies().size())
                        .mapToObj(position -> explainRequiredSubGroups(
                                placementAttempt,
                                gangTopology.subGroupPolicies().get(position),
                                position))
                        .filter(Objects::nonNull)
                        .findFirst()
                        .orElse(null);
    }

    private @Nullable WaitReason explainRequiredSubGroups(
            PlacementAttempt placementAttempt, GangTopology.SubGroupPolicyFacts subGroupPolicy, int position) {
        GangTopology.NetworkTierLimit networkTierLimit = subGroupPolicy.tierLimit();
        if (subGroupPolicy.minSubGroups() == 0 || networkTierLimit == null || !networkTierLimit.hard()) {
            return null;
        }
        Map<GangTopology.SubGroupKey, List<PodSet>> bySubGroup = new LinkedHashMap<>();
        for (PodSet podSet : placementAttempt.request.podSets()) {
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
                                .anyMatch(request -> domainsWithin(networkTierLimit)
                                        .anyMatch(place -> mayFit(placementAttempt, request, place)))
                ? null
                : tooLarge(
                        whole.getFirst(),
                        " pods of a sub-group of policy \"" + subGroupPolicy.name() + "\" need ",
                        "within " + networkTierLimit);
    }

    private WaitReason tooLarge(GangRequest request, String who, String where) {
        return new WaitReason(
                Code.GANG_TOO_LARGE,
                request.minimum().total() + who + cluster.resources().describe(request.minResources()) + " " + where
                        + ", and none that they may use is large enough");
    }

    private Stream<List<NodeClass>> domainsWithin(GangTopology.@Nullable NetworkTierLimit networkTierLimit) {
        return new TopologyDomainFinder(cluster.hyperNodes(), policy)
                .permitted(networkTierLimit, List.of(), TopologyDomain.WHOLE_CLUSTER)
                .map(domain -> (domain.isWholeCluster() ? cluster.nodes().all() : domain.nodes().stream())
                        .map(node -> requireNonNull(node.nodeClass()))
                        .toList());
    }

    private static boolean mayFit(PlacementAttempt placementAttempt, GangRequest request, List<NodeClass> place) {
        return request.minResources()
                        .fitsIn(place.stream()
                                .map(nodeClass -> nodeClass.traits().allocatable())
                                .reduce(ResourceVector.NONE, ResourceVector::plus))
                && request.unmetMinimum(podSet -> place.stream()
                                .filter(nodeClass -> placementAttempt.allows(podSet, nodeClass))
                                .mapToLong(nodeClass -> podSet.shape()
                                        .request()
                                        .copiesIn(nodeClass.traits().allocatable()))
                                .sum())
                        .isMet();
    }
}
