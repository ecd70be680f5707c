package io.merapi.scheduler.placement;

import io.merapi.scheduler.cache.NodeInfo;
import io.merapi.scheduler.cache.TopologyDomain;
import io.merapi.scheduler.facts.pod.InterPodAffinityTerm;
import io.merapi.scheduler.facts.pod.PodConstraints;
import io.merapi.scheduler.placement.GangRequest.PodSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * A bounded search for a small gang whose pods are tied to each other. It takes real seats, so every rule has its say, and it tries
 * the pods in every order, since spread and affinity depend on that.
 */
final class InterPodConstraintSearch {
    private static final int MAX_PODS = 32;
    private static final int MAX_STATES = 4_000;
    private static final int MAX_NODES_CHECKED = 200_000;

    private record PodOnNode(int podSet, NodeInfo node) {}

    private final List<PodSet> podSets;
    private final TopologyDomain domain;
    private final NodePicker picker;
    private final Trial trial;
    private final MinMemberCountdown minMemberCountdown;
    private final int[] placed;
    private final Map<PodOnNode, Integer> state = new HashMap<>();

    /** What can follow depends on which seats are taken, and not on the order in which they were. */
    private final Set<Map<PodOnNode, Integer>> seen = new HashSet<>();

    private long nodesChecked;

    InterPodConstraintSearch(GangRequest request, TopologyDomain domain, NodePicker picker, Trial trial) {
        this.podSets = request.podSets();
        this.domain = domain;
        this.picker = picker;
        this.trial = trial;
        this.minMemberCountdown = new MinMemberCountdown(request.minimum());
        this.placed = new int[podSets.size()];
    }

    /** For like pods that only keep each other out of one kind of domain, greedy placement is already exact. */
    static boolean mayHelp(GangRequest request) {
        PodConstraints podConstraints =
                request.podSets().getFirst().key().constraints().own();
        boolean exact = request.podSets().size() == 1
                && podConstraints.spreadConstraints().isEmpty()
                && !podConstraints.hasClaims()
                && podConstraints.affinityTerms().stream()
                                .filter(term -> term.type() != InterPodAffinityTerm.TermType.PREFERRED)
                                .count()
                        <= 1;
        return !exact && request.minimum().total() <= MAX_PODS && request.hasInterPodConstraints();
    }

    boolean run() {
        if (minMemberCountdown.total() == 0) {
            return true;
        }
        for (int position = 0; position < podSets.size() && !isOverLimit(); position++) {
            PodSet podSet = podSets.get(position);
            if (placed[position] < podSet.count() && minMemberCountdown.countable(podSet.role()) > 0) {
                nodesChecked += picker.nodesWithCapacity(podSet, domain).count();
                for (NodeInfo node : picker.feasibleBestFirst(podSet, domain)) {
                    if (!isOverLimit() && tryChoice(new PodOnNode(position, node))) {
                        return true;
                    }
                }
            }
        }
        return false;
    }

    private boolean tryChoice(PodOnNode next) {
        count(next, 1);
        if (seen.add(Map.copyOf(state))) {
            int mark = trial.checkpoint();
            trial.assign(podSets.get(next.podSet()).key(), next.node());
            if (run()) {
                return true;
            }
            trial.rollBack(mark);
        }
        count(next, -1);
        return false;
    }

    private void count(PodOnNode podOnNode, int pods) {
        state.merge(podOnNode, pods, (a, b) -> a + b == 0 ? null : a + b);
        placed[podOnNode.podSet()] += pods;
        minMemberCountdown.add(podSets.get(podOnNode.podSet()).role(), pods);
    }

    private boolean isOverLimit() {
        return seen.size() >= MAX_STATES || nodesChecked >= MAX_NODES_CHECKED;
    }
}
