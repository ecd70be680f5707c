package io.merapi.scheduler.placement;

import io.merapi.scheduler.cache.Assignment;
import io.merapi.scheduler.cache.AssignmentLedger;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.GangMinimum;
import io.merapi.scheduler.cache.NodeInfo;
import io.merapi.scheduler.cache.PodSetKey;
import io.merapi.scheduler.facts.pod.InterPodAffinityTerm;
import io.merapi.scheduler.facts.pod.PodConstraints;
import io.merapi.scheduler.facts.pod.SpreadConstraint;
import io.merapi.scheduler.framework.PerNodeChecks;
import io.merapi.scheduler.framework.PodContext;
import io.merapi.scheduler.resources.ResourceVector;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A preemptor's trial assignments, which move to other nodes as candidate victims are put back on theirs. Moving a few
 * pods is much cheaper than placing a large gang again. Closing undoes all the assignments.
 */
public final class MovableAssignments implements AutoCloseable {
    /** One assignment, and the pod set that it is for. */
    private record PlacedPod(PodSetKey podSetKey, Assignment assignment) {}

    private final Placer placer;
    private final PlacementAttempt attempt;
    private final Gang gang;
    private final AssignmentLedger ledger;
    private final Map<NodeInfo, List<PlacedPod>> byNode = new LinkedHashMap<>();
    private final Map<PodSetKey, Set<Assignment>> withInterPodConstraints = new LinkedHashMap<>();
    private final ResourceVector total;

    /** Takes over the assignments of the trial. */
    public MovableAssignments(Placer placer, PlacementAttempt attempt, Trial trial) {
        this.placer = placer;
        this.attempt = attempt;
        this.gang = trial.gang;
        this.ledger = attempt.cache.assignments();
        this.total =
                trial.assignments().stream().map(Assignment::request).reduce(ResourceVector.NONE, ResourceVector::plus);
        adopt(trial);
    }

    /**
     * Whether false from {@link #moveAwayFrom} proves that the gang does not fit. It does for equal pods with at most
     * one required anti-affinity or spread constraint, because moving some of those can never make a node feasible for
     * another.
     */
    public static boolean isConclusive(GangRequest request, Gang gang) {
        if (request.podSets().size() != 1
                || !gang.topology().isNone()
                || gang.architectures().isSingle()) {
            return false;
        }
        PodConstraints constraints =
                request.podSets().getFirst().key().constraints().own();
        long antiAffinityTerms = constraints.affinityTerms().stream()
                .filter(term -> term.type() == InterPodAffinityTerm.TermType.REQUIRED_ANTI_AFFINITY)
                .count();
        return !constraints.hasClaims()
                && constraints.affinityTerms().stream()
                        .noneMatch(term -> term.type() == InterPodAffinityTerm.TermType.REQUIRED_AFFINITY)
                && antiAffinityTerms
                                + constraints.spreadConstraints().stream()
                                        .filter(SpreadConstraint::hard)
                                        .count()
                        <= 1;
    }

    /**
     * Moves the assignments that no longer fit, or no longer pass the filters, now that these pods are back on their
     * nodes. If that fails, it changes nothing and returns false. True may be wrong, because spread and affinity are
     * not checked again for the assignments that stay.
     */
    public boolean moveAwayFrom(List<Assignment> returned) {
        if (!attempt.queue.isWithinCapability(
                total, queue -> queue.usage().used().plus(queue.reserved()))) {
            return false;
        }
        Set<NodeInfo> lost = new LinkedHashSet<>();
        returned.stream().map(Assignment::node).filter(this::isOverAllocated).forEach(lost::add);
        if (returned.stream().anyMatch(assignment -> assignment.constraints().dependOnOtherPods())) {
            withInterPodConstraints.forEach((podSetKey, assignments) ->
                    nodesNowFilteredOut(podSetKey, assignments).forEach(lost::add));
        }
        return lost.isEmpty() || moveOff(lost);
    }

    private boolean isOverAllocated(NodeInfo node) {
        return byNode.getOrDefault(node, List.of()).stream()
                .map(PlacedPod::assignment)
                .anyMatch(assignment -> node.cards().wouldRefuse(assignment.booking())
                        || assignment
                                .request()
                                .positiveResources()
                                .anyMatch(resource -> node.used().get(resource)
                                        > node.allocatable().get(resource)));
    }

    /**
     * An assigned pod is checked only against bound pods, so one set of checks serves all the assignments of a pod set.
     */
    private Stream<NodeInfo> nodesNowFilteredOut(PodSetKey podSetKey, Set<Assignment> assignments) {
        PerNodeChecks checks = attempt.framework.perNodeChecks(new PodContext(
                gang, podSetKey, gang::assignments, assignments.iterator().next()));
        return assignments.stream().map(Assignment::node).filter(node -> checks.filterReason(node) != null);
    }

    private boolean moveOff(Set<NodeInfo> nodes) {
        if (!gang.topology().subGroupPolicies().isEmpty()) {
            // A sub-group is only ever placed whole.
            return false;
        }
        List<PlacedPod> moving = nodes.stream()
                .flatMap(node -> byNode.getOrDefault(node, List.of()).stream())
                .toList();
        GangRequest request = GangRequest.of(
                        new GangMinimum(moving.size(), Map.of()),
                        moving.stream()
                                .collect(Collectors.toMap(
                                        PlacedPod::podSetKey, _ -> 1, Integer::sum, LinkedHashMap::new)),
                        attempt.framework.taskOrder(gang))
                .with(attempt.request.access());
        moving.forEach(placed -> ledger.simulateRemove(placed.assignment()));
        Trial elsewhere = placer.attempt(attempt.queue, request)
                .tryPlaceBeside(
                        gang,
                        () -> byNode.entrySet().stream()
                                .filter(own -> !nodes.contains(own.getKey()))
                                .flatMap(own -> own.getValue().stream())
                                .map(PlacedPod::assignment));
        moving.forEach(placed -> ledger.undoRemove(placed.assignment()));
        if (elsewhere != null) {
            nodes.forEach(byNode::remove);
            moving.forEach(this::release);
            adopt(elsewhere);
        }
        return elsewhere != null;
    }

    private void adopt(Trial trial) {
        List<PodSetKey> podSetKeys = trial.podSetKeysSince(0);
        List<Assignment> assignments = trial.handOver();
        for (int position = 0; position < assignments.size(); position++) {
            var placed = new PlacedPod(podSetKeys.get(position), assignments.get(position));
            byNode.computeIfAbsent(placed.assignment().node(), _ -> new ArrayList<>(1))
                    .add(placed);
            if (placed.podSetKey().constraints().dependOnOtherPods()) {
                withInterPodConstraints
                        .computeIfAbsent(placed.podSetKey(), _ -> new LinkedHashSet<>())
                        .add(placed.assignment());
            }
        }
    }

    private void release(PlacedPod placed) {
        ledger.undo(placed.assignment());
        withInterPodConstraints.computeIfPresent(
                placed.podSetKey(),
                (_, assignments) ->
                        assignments.remove(placed.assignment()) && assignments.isEmpty() ? null : assignments);
    }

    @Override
    public void close() {
        byNode.values().forEach(own -> own.forEach(this::release));
    }
}
