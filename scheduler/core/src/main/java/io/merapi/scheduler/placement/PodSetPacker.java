package io.merapi.scheduler.placement;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.merapi.scheduler.cache.AvoidedNode;
import io.merapi.scheduler.cache.NodeInfo;
import io.merapi.scheduler.cache.TopologyDomain;
import io.merapi.scheduler.cache.WaitReason;
import io.merapi.scheduler.cards.CardBooking;
import io.merapi.scheduler.facts.pod.InterPodAffinityTerm;
import io.merapi.scheduler.framework.CardChooser;
import io.merapi.scheduler.placement.GangRequest.PodSet;
import io.merapi.scheduler.resources.ResourceVector;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.ToIntFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Assigns nodes for a request within one topology domain: greedily first, then by backtracking search. A failure leaves
 * the trial as it was.
 */
final class PodSetPacker {
    private static final int MAX_REASONS = 4;
    private static final int MAX_DOMAINS = 256;

    private final PlacementAttempt attempt;
    private final Trial trial;
    private final NodePicker picker;

    PodSetPacker(PlacementAttempt attempt, Trial trial) {
        this.attempt = attempt;
        this.trial = trial;
        this.picker = new NodePicker(attempt, trial);
    }

    boolean pack(GangRequest request, TopologyDomain within) {
        if (packGreedily(request, within)) {
            return true;
        }
        if (request.minimum().total() == 1) {
            return false;
        }
        return packOnRoomiestVgpus(request, within)
                || packBySearch(request, within)
                || affinityDomains(request, within)
                        .anyMatch(candidate -> packGreedily(request, candidate) || packBySearch(request, candidate))
                || (InterPodConstraintSearch.mayHelp(request)
                        && new InterPodConstraintSearch(request, within, picker, trial).run());
    }

    /** The single nodes that might fit the whole request, best first. */
    Stream<TopologyDomain> singleNodes(GangRequest request) {
        ResourceVector minResources = request.minResources();
        return request.podSets().stream()
                .flatMap(podSet -> picker.feasibleBestFirst(podSet, TopologyDomain.WHOLE_CLUSTER).stream())
                .distinct()
                .filter(node -> minResources.fitsIn(node.free()))
                .toList()
                .stream()
                .limit(MAX_DOMAINS)
                .map(TopologyDomain::of);
    }

    /** The card that is best for one pod may be the one that a later pod of the gang needs. */
    private boolean packOnRoomiestVgpus(GangRequest request, TopologyDomain domain) {
        return request.podSets().stream()
                        .anyMatch(podSet -> !podSet.shape().cards().vgpu().isEmpty())
                && packGreedily(
                        request,
                        domain,
                        (podSet, node) -> trial.assign(
                                podSet.key(), node, CardChooser.roomiest(podSet.shape(), trial.gang, node)));
    }

    private boolean packGreedily(GangRequest request, TopologyDomain domain) {
        return packGreedily(request, domain, (podSet, node) -> trial.assign(podSet.key(), node));
    }

    /**
     * Meets each task's own minimum before it places pods that only make up the total. Placing one pod can make nodes
     * feasible for another, as by affinity, so pods that found no node are retried for as long as others find one.
     */
    private boolean packGreedily(GangRequest request, TopologyDomain domain, BiConsumer<PodSet, NodeInfo> assign) {
        int start = trial.checkpoint();
        var remaining = new MinMemberCountdown(request.minimum());
        List<PodSet> order = hardestFirst(request);
        int[] placed = new int[order.size()];
        boolean interdependent = order.size() > 1 && request.hasInterPodConstraints();
        PodSet unplaced = null;
        for (int before = -1;
                remaining.total() > 0 && (before < 0 || (interdependent && before < trial.checkpoint())); ) {
            before = trial.checkpoint();
            unplaced = null;
            for (ToIntFunction<String> wanted :
                    List.<ToIntFunction<String>>of(remaining::required, remaining::countable)) {
                for (int position = 0; position < order.size(); position++) {
                    PodSet podSet = order.get(position);
                    while (placed[position] < podSet.count() && wanted.applyAsInt(podSet.role()) > 0) {
                        NodeInfo node = picker.best(podSet, domain);
                        if (node == null) {
                            unplaced = requireNonNullElse(unplaced, podSet);
                            break;
                        }
                        assign.accept(podSet, node);
                        placed[position]++;
                        remaining.add(podSet.role(), 1);
                    }
                }
            }
        }
        if (remaining.total() > 0) {
            if (unplaced != null) {
                recordFailure(unplaced, domain);
            }
            trial.rollBack(start);
        }
        return remaining.total() == 0;
    }

    private void recordFailure(PodSet unplaced, TopologyDomain domain) {
        Map<String, AvoidedNode> avoided = attempt.cache.rejections().avoidedBy(unplaced.shape());
        if (attempt.failure() == null && !avoided.isEmpty()) {
            List<AvoidedNode> withCapacity = picker.nodesWithCapacity(unplaced, domain)
                    .flatMap(node -> Stream.ofNullable(avoided.get(node.name())))
                    .sorted(Comparator.comparing(AvoidedNode::node))
                    .toList();
            if (!withCapacity.isEmpty()) {
                attempt.fail(AvoidedNode.waitReason(unplaced.key(), unplaced.describe(), withCapacity));
            }
        }
        if (attempt.failure() == null && attempt.framework.needsPerNodeChecks(trial.gang, unplaced.key())) {
            List<String> reasons =
                    picker.filterReasons(unplaced, domain).distinct().sorted().toList();
            // The headroom names the limit, which is the better reason.
            if (!reasons.isEmpty() && !reasons.contains(NodePicker.DEVICES_EXCEED_QUEUE_LIMIT)) {
                attempt.fail(new WaitReason(
                        WaitReason.Code.PLACEMENT_RULES,
                        "the nodes with room for " + unplaced.describe() + " "
                                + String.join(", or ", reasons.subList(0, Math.min(reasons.size(), MAX_REASONS)))));
            }
        }
    }

    /** The search knows only capacity and node classes, so its result is then checked against the per-node filters. */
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
                        .map(node -> new BinPackingSearch.Bin(
                                alike.getKey().nodeClass(), alike.getKey().capacity(), node)))
                .toList();
        if (!(attempt.search(request, bins, attempt.headroom)
                instanceof BinPackingSearch.PlacementFound(List<BinPackingSearch.PodsInBin> steps))) {
            return false;
        }
        int start = trial.checkpoint();
        for (BinPackingSearch.PodsInBin step : steps) {
            NodeInfo node = requireNonNull(step.bin().node());
            for (int pod = 0; pod < step.pods(); pod++) {
                // The search took the first option for each pod's cards, so the later pods fit only if this does too.
                List<CardBooking> cards = node.cardOptions(step.podSet().shape(), trial.gang);
                if (cards.isEmpty() || !picker.allows(step.podSet(), node)) {
                    trial.rollBack(start);
                    return false;
                }
                trial.assign(step.podSet().key(), node, cards.getFirst());
            }
        }
        return true;
    }

    /**
     * The domains to try one by one for pods with affinity to each other. Greedy placement makes all of them follow the
     * first, which may have picked a domain that is too small.
     */
    private Stream<TopologyDomain> affinityDomains(GangRequest request, TopologyDomain within) {
        ResourceVector minResources = request.minResources();
        return request.podSets().stream()
                .flatMap(podSet -> podSet.key().constraints().own().affinityTerms().stream())
                .filter(term -> term.type() == InterPodAffinityTerm.TermType.REQUIRED_AFFINITY)
                .map(InterPodAffinityTerm::topologyKey)
                .distinct()
                .flatMap(key -> attempt
                        .cache
                        .nodes()
                        .all()
                        .filter(node -> within.contains(node) && node.label(key) != null)
                        .collect(Collectors.groupingBy(
                                node -> requireNonNull(node.label(key)),
                                TreeMap::new,
                                Collectors.toCollection(LinkedHashSet::new)))
                        .entrySet()
                        .stream()
                        .map(candidate -> new TopologyDomain(candidate.getKey(), 0, candidate.getValue())))
                .filter(candidate -> minResources.fitsIn(candidate.free()))
                .limit(MAX_DOMAINS)
                .toList()
                .stream();
    }

    /**
     * The pod sets that the minimum needs in full go first, starting with the one that fits in the fewest places. The
     * others keep their task order.
     */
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
                        ? attempt.capacityWhenEmpty(podSet)
                        : Long.MAX_VALUE))
                .toList();
    }
}
