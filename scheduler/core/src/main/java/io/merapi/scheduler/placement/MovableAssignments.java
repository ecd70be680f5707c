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
 * A gang's seats on trial, which move out of the way as victims are put back on their nodes. Moving a few pods costs far less than
 * placing a large gang again. Closing gives all the seats back.
 */
public final class MovableAssignments implements AutoCloseable {
    private record PlacedPod(PodSetKey podSetKey, Assignment assignment) {}

    private final Placer placer;
    private final PlacementAttempt placementAttempt;
    private final Gang gang;
    private final AssignmentLedger ledger;
    private final Map<NodeInfo, List<PlacedPod>> byNode = new LinkedHashMap<>();
    private final Map<PodSetKey, Set<Assignment>> withInterPodConstraints = new LinkedHashMap<>();
    private final ResourceVector total;

    /** Takes over the seats of the attempt's trial. */
    public MovableAssignments(Placer placer, PlacementAttempt placementAttempt, Trial trial) {
        this.placer = placer;
        this.placementAttempt = placementAttempt;
        this.gang = trial.gang;
        this.ledger = placementAttempt.cluster.assignments();
        this.total =
                trial.assignments().stream().map(Assignment::request).reduce(ResourceVector.NONE, ResourceVector::plus);
        adopt(trial);
    }

    /**
     * Whether a no from {@link #moveAwayFrom} proves that the gang does not fit. It does for like pods with at most one required rule
     * that keeps pods apart: moving some of them can never open a place for another.
     */
    public static boolean isConclusive(GangRequest request, Gang gang) {
        if (request.podSets().size() != 1
                || !gang.topology().isNone()
                || gang.architectures().isSingle()) {
            return false;
        }
        PodConstraints podConstraints =
                request.podSets().getFirst().key().constraints().own();
        long apart = podConstraints.affinityTerms().stream()
                .filter(term -> term.type() == InterPodAffinityTerm.TermType.REQUIRED_ANTI_AFFINITY)
                .count();
        return !podConstraints.hasClaims()
                && podConstraints.affinityTerms().stream()
                        .noneMatch(term -> term.type() == InterPodAffinityTerm.TermType.REQUIRED_AFFINITY)
                && apart
                                + podConstraints.spreadConstraints().stream()
                                        .filter(SpreadConstraint::hard)
                                        .count()
                        <= 1;
    }

    /**
     * Moves the seats that these pods, which are back on their nodes, now crowd out or repel. If it cannot, nothing changes. A yes may be
     * wrong, since spread and affinity are not judged again for the seats that stay.
     */
    public boolean moveAwayFrom(List<Assignment> returned) {
        if (!placementAttempt.queue.isWithinCapability(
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
                .flatMapToInt(placedPod -> placedPod.assignment().request().positiveResources())
                .anyMatch(resource ->
                        node.used().get(resource) > node.allocatable().get(resource));
    }

    /** A seated pod is judged against bound pods only, so one judgement serves all the seats of a slot. */
    private Stream<NodeInfo> nodesNowFilteredOut(PodSetKey podSetKey, Set<Assignment> assignments) {
        PerNodeChecks checks = placementAttempt.policy.perNodeChecks(new PodContext(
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
                        .collect(Collectors.toMap(PlacedPod::podSetKey, _ -> 1, Integer::sum, LinkedHashMap::new)),
                placementAttempt.policy.taskOrder(gang));
        moving.forEach(placedPod -> ledger.simulateRemove(placedPod.assignment()));
        Trial elsewhere = placer.attempt(placementAttempt.queue, request)
                .tryPlaceBeside(
                        gang,
                        () -> byNode.entrySet().stream()
                                .filter(own -> !nodes.contains(own.getKey()))
                                .flatMap(own -> own.getValue().stream())
                                .map(PlacedPod::assignment));
        moving.forEach(placedPod -> ledger.undoRemove(placedPod.assignment()));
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
            var placedPod = new PlacedPod(podSetKeys.get(position), assignments.get(position));
            byNode.computeIfAbsent(placedPod.assignment().node(), _ -> new ArrayList<>(1))
                    .add(placedPod);
            if (placedPod.podSetKey().constraints().dependOnOtherPods()) {
                withInterPodConstraints
                        .computeIfAbsent(placedPod.podSetKey(), _ -> new LinkedHashSet<>())
                        .add(placedPod.assignment());
            }
        }
    }

    private void release(PlacedPod placedPod) {
        ledger.undo(placedPod.assignment());
        withInterPodConstraints.computeIfPresent(
                placedPod.podSetKey(),
                (_, assignments) ->
                        assignments.remove(placedPod.assignment()) && assignments.isEmpty() ? null : assignments);
    }

    @Override
    public void close() {
        byNode.values().forEach(own -> own.forEach(this::release));
    }
}
