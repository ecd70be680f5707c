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
 * A bounded backtracking search for a gang of up to 32 pods with inter-pod constraints, for when greedy placement has
 * failed. It makes real assignments in a trial, so that every filter applies. It tries the pods in every order, because
 * spread and affinity depend on the order.
 */
final class InterPodConstraintSearch {
    private static final int MAX_PODS = 32;
    private static final int MAX_STATES = 4_000;
    private static final int MAX_NODES_CHECKED = 200_000;

    /** One step of the search: a pod of the pod set at this position goes on this node. */
    private record PodOnNode(int podSet, NodeInfo node) {}

    private final List<PodSet> podSets;
    private final TopologyDomain domain;
    private final NodePicker picker;
    private final Trial trial;
    private final MinMemberCountdown remaining;
    private final int[] placed;
    private final Map<PodOnNode, Integer> state = new HashMap<>();

    /** The states that were already explored. A state is a set of assignments, whatever order they were made in. */
    private final Set<Map<PodOnNode, Integer>> seen = new HashSet<>();

    private long nodesChecked;

    InterPodConstraintSearch(GangRequest request, TopologyDomain domain, NodePicker picker, Trial trial) {
        this.podSets = request.podSets();
        this.domain = domain;
        this.picker = picker;
        this.trial = trial;
        this.remaining = new MinMemberCountdown(request.minimum());
        this.placed = new int[podSets.size()];
    }

    /**
     * False if greedy placement is already exact, as it is for equal pods with a single required affinity or
     * anti-affinity term.
     */
    static boolean mayHelp(GangRequest request) {
        PodConstraints constraints =
                request.podSets().getFirst().key().constraints().own();
        boolean exact = request.podSets().size() == 1
                && constraints.spreadConstraints().isEmpty()
                && !constraints.hasClaims()
                && constraints.affinityTerms().stream()
                                .filter(term -> term.type() != InterPodAffinityTerm.TermType.PREFERRED)
                                .count()
                        <= 1;
        return !exact && request.minimum().total() <= MAX_PODS && request.hasInterPodConstraints();
    }

    boolean run() {
        if (remaining.total() == 0) {
            return true;
        }
        for (int position = 0; position < podSets.size() && !isOverLimit(); position++) {
            PodSet podSet = podSets.get(position);
            if (placed[position] < podSet.count() && remaining.countable(podSet.role()) > 0) {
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
            int checkpoint = trial.checkpoint();
            trial.assign(podSets.get(next.podSet()).key(), next.node());
            if (run()) {
                return true;
            }
            trial.rollBack(checkpoint);
        }
        count(next, -1);
        return false;
    }

    private void count(PodOnNode choice, int pods) {
        state.merge(choice, pods, (a, b) -> a + b == 0 ? null : a + b);
        placed[choice.podSet()] += pods;
        remaining.add(podSets.get(choice.podSet()).role(), pods);
    }

    private boolean isOverLimit() {
        return seen.size() >= MAX_STATES || nodesChecked >= MAX_NODES_CHECKED;
    }
}
