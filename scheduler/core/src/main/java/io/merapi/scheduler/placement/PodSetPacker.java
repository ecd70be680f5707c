package io.merapi.scheduler.placement;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.merapi.scheduler.cache.AvoidedNode;
import io.merapi.scheduler.cache.NodeInfo;
import io.merapi.scheduler.cache.TopologyDomain;
import io.merapi.scheduler.cache.WaitReason;
import io.merapi.scheduler.facts.pod.InterPodAffinityTerm;
import io.merapi.scheduler.placement.GangRequest.PodSet;
import io.merapi.scheduler.resources.ResourceVector;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.ToIntFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Finds seats for a need within one region: greedily, and failing that by search. A failure leaves the trial as it was. */
final class PodSetPacker {
    private static final int MAX_CAUSES = 4;
    private static final int MAX_DOMAINS = 256;

    private final PlacementAttempt placementAttempt;
    private final Trial trial;
    private final NodePicker picker;

    PodSetPacker(PlacementAttempt placementAttempt, Trial trial) {
        this.placementAttempt = placementAttempt;
        this.trial = trial;
        this.picker = new NodePicker(placementAttempt, trial);
    }

    boolean pack(GangRequest request, TopologyDomain region) {
        if (packGreedily(request, region)) {
            return true;
        }
        if (request.minimum().total() == 1) {
            return false;
        }
        return packBySearch(request, region)
                || affinityDomains(request, region)
                        .anyMatch(candidate -> packGreedily(request, candidate) || packBySearch(request, candidate))
                || (InterPodConstraintSearch.mayHelp(request)
                        && new InterPodConstraintSearch(request, region, picker, trial).run());
    }

    /** The nodes on which all of the need might fit, the best first. */
    Stream<TopologyDomain> singleNodes(GangRequest request) {
        ResourceVector least = request.minResources();
        return request.podSets().stream()
                .flatMap(podSet -> picker.feasibleBestFirst(podSet, TopologyDomain.WHOLE_CLUSTER).stream())
                .distinct()
                .filter(node -> least.fitsIn(node.free()))
                .toList()
                .stream()
                .limit(MAX_DOMAINS)
                .map(TopologyDomain::of);
    }

    /**
     * Role minimums are placed before any pod that is only there to make up the total. One pod may open the way for another, as by
     * affinity, so those that found no node are tried again for as long as others do.
     */
    private boolean packGreedily(GangRequest request, TopologyDomain domain) {
        int start = trial.checkpoint();
        var minMemberCountdown = new MinMemberCountdown(request.minimum());
        List<PodSet> order = hardestFirst(request);
        int[] placed = new int[order.size()];
        boolean interdependent = order.size() > 1 && request.hasInterPodConstraints();
        PodSet stuck = null;
        for (int before = -1;
                minMemberCountdown.total() > 0 && (before < 0 || (interdependent && before < trial.checkpoint())); ) {
            before = trial.checkpoint();
            stuck = null;
            for (ToIntFunction<String> wanted :
                    List.<ToIntFunction<String>>of(minMemberCountdown::required, minMemberCountdown::countable)) {
                for (int position = 0; position < order.size(); position++) {
                    PodSet podSet = order.get(position);
                    while (placed[position] < podSet.count() && wanted.applyAsInt(podSet.role()) > 0) {
                        NodeInfo node = picker.best(podSet, domain);
                        if (node == null) {
                            stuck = requireNonNullElse(stuck, podSet);
                            break;
                        }
                        trial.assign(podSet.key(), node);
                        placed[position]++;
                        minMemberCountdown.add(podSet.role(), 1);
                    }
                }
            }
        }
        if (minMemberCountdown.total() > 0) {
            if (stuck != null) {
                recordFailure(stuck, domain);
            }
            trial.rollBack(start);
        }
        return minMemberCountdown.total() == 0;
    }

    private void recordFailure(PodSet stuck, TopologyDomain domain) {
        Map<String, AvoidedNode> avoided = placementAttempt.cluster.rejections().avoidedBy(stuck.shape());
        if (placementAttempt.failure() == null && !avoided.isEmpty()) {
            List<AvoidedNode> withCapacity = picker.nodesWithCapacity(stuck, domain)
                    .flatMap(node -> Stream.ofNullable(avoided.get(node.name())))
                    .sorted(Comparator.comparing(AvoidedNode::node))
                    .toList();
            if (!withCapacity.isEmpty()) {
                placementAttempt.fail(AvoidedNode.waitReason(stuck.key(), stuck.describe(), withCapacity));
            }
        }
        if (placementAttempt.failure() == null && placementAttempt.policy.needsPerNodeChecks(trial.gang, stuck.key())) {
            List<String> causes = picker.filterReasons(stuck, domain)
                    .distinct()
                    .sorted()
                    .limit(MAX_CAUSES)
                    .toList();
            if (!causes.isEmpty()) {
                placementAttempt.fail(new WaitReason(
                        WaitReason.Code.PLACEMENT_RULES,
                        "the nodes with room for " + stuck.describe() + " " + String.join(", or ", causes)));
            }
        }
    }

    /** The search sees only room and classes, so the other rules then pass on what it found. */
    private boolean packBySearch(GangRequest request, TopologyDomain domain) {
        if (!request.hasMixedShapes()) {
            return false;
        }
        List<BinPackingSearch.Bin> bins = request.podSets().stream()
                .flatMap(podSet -> picker.nodesWithCapacity(podSet, domain))
                .distinct()
                .collect(Collectors.groupingBy(
                        node -> requireNonNull(node.bucket()), LinkedHashMap::new, Collectors.toList()))
                .entrySet()
                .stream()
                .flatMap(alike -> alike.getValue().stream()
                        .limit(request.minimum().total())
                        .map(node -> new BinPackingSearch.Bin(alike.getKey().nodeClass(), node.free(), node)))
                .toList();
        if (!(placementAttempt.search(request, bins, placementAttempt.headroom)
                instanceof BinPackingSearch.Found(List<BinPackingSearch.PodsInBin> steps))) {
            return false;
        }
        int start = trial.checkpoint();
        for (BinPackingSearch.PodsInBin podsInBin : steps) {
            NodeInfo node = requireNonNull(podsInBin.bin().node());
            for (int pod = 0; pod < podsInBin.pods(); pod++) {
                if (!picker.allows(podsInBin.podSet(), node)) {
                    trial.rollBack(start);
                    return false;
                }
                trial.assign(podsInBin.podSet().key(), node);
            }
        }
        return true;
    }

    /** Pods that want each other follow the first, which may have chosen a domain too small for all. */
    private Stream<TopologyDomain> affinityDomains(GangRequest request, TopologyDomain region) {
        ResourceVector least = request.minResources();
        return request.podSets().stream()
                .flatMap(podSet -> podSet.key().constraints().own().affinityTerms().stream())
                .filter(term -> term.type() == InterPodAffinityTerm.TermType.REQUIRED_AFFINITY)
                .map(InterPodAffinityTerm::topologyKey)
                .distinct()
                .flatMap(key -> placementAttempt
                        .cluster
                        .nodes()
                        .all()
                        .filter(node -> region.contains(node) && node.label(key) != null)
                        .collect(Collectors.groupingBy(
                                node -> requireNonNull(node.label(key)),
                                TreeMap::new,
                                Collectors.toCollection(LinkedHashSet::new)))
                        .entrySet()
                        .stream()
                        .map(candidate -> new TopologyDomain(candidate.getKey(), 0, candidate.getValue())))
                .filter(candidate -> least.fitsIn(candidate.free()))
                .limit(MAX_DOMAINS)
                .toList()
                .stream();
    }

    /** The pods that the minimum cannot do without go first, hardest first. Where there is a choice, task order makes it. */
    private List<PodSet> hardestFirst(GangRequest request) {
        if (request.podSets().size() == 1) {
            return request.podSets();
        }
        Map<String, Long> byRole = request.podSets().stream()
                .collect(Collectors.groupingBy(PodSet::role, Collectors.summingLong(PodSet::count)));
        boolean allNeeded = byRole.values().stream().mapToLong(count -> count).sum()
                == request.minimum().total();
        return request.podSets().stream()
                .sorted(Comparator.comparingLong(podSet -> allNeeded
                                || byRole.getOrDefault(podSet.role(), 0L)
                                        <= request.minimum().of(podSet.role())
                        ? placementAttempt.capacityWhenEmpty(podSet)
                        : Long.MAX_VALUE))
                .toList();
    }
}
