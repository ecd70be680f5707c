package io.merapi.scheduler.placement;

import static java.util.Objects.requireNonNull;

import io.merapi.scheduler.cache.Assignment;
import io.merapi.scheduler.cache.GangMinimum;
import io.merapi.scheduler.cache.PodSetKey;
import io.merapi.scheduler.cache.SubGroupCounts;
import io.merapi.scheduler.cache.TopologyDomain;
import io.merapi.scheduler.cache.WaitReason;
import io.merapi.scheduler.facts.podgroup.GangTopology;
import io.merapi.scheduler.facts.podgroup.GangTopology.SubGroupKey;
import io.merapi.scheduler.facts.podgroup.GangTopology.SubGroupPolicyFacts;
import io.merapi.scheduler.placement.GangRequest.PodSet;
import java.util.Comparator;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.ToIntFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Places a gang whose pods start a sub-group at a time: first the sub-groups that it must have, then whatever makes up its minimum. */
final class SubGroupPlacer {
    /** The waiting pods of one sub-group, or those of none. */
    private static final class PendingSubGroup {
        final @Nullable SubGroupKey subGroup;
        final Map<PodSetKey, Integer> waiting = new LinkedHashMap<>();

        /** How many more it needs before any may start. */
        int missingPods;

        PendingSubGroup(@Nullable SubGroupKey subGroupKey) {
            this.subGroup = subGroupKey;
        }

        int size() {
            return waiting.values().stream().mapToInt(count -> count).sum();
        }
    }

    private final PlacementAttempt placementAttempt;
    private final Trial trial;
    private final PodSetPacker podSetPacker;
    private final TopologyDomainFinder domainFinder;
    private final TopologyDomain domain;
    private final List<SubGroupPolicyFacts> policies;
    private final SubGroupCounts tally;
    private final MinMemberCountdown minMemberCountdown;

    SubGroupPlacer(
            PlacementAttempt placementAttempt,
            Trial trial,
            PodSetPacker podSetPacker,
            TopologyDomainFinder domainFinder,
            TopologyDomain domain) {
        this.placementAttempt = placementAttempt;
        this.trial = trial;
        this.podSetPacker = podSetPacker;
        this.domainFinder = domainFinder;
        this.domain = domain;
        this.policies = trial.gang.topology().subGroupPolicies();
        this.tally = SubGroupCounts.of(trial.gang);
        this.minMemberCountdown = new MinMemberCountdown(placementAttempt.request.minimum());
    }

    boolean place() {
        List<PendingSubGroup> subGroups = pendingSubGroups();
        // Forecast pods are in no sub-group yet.
        boolean starting = !trial.gang.unassignedMinimum().isMet()
                && trial.gang.expectedPods().outstanding().isEmpty();
        for (int subGroupPolicy = 0; starting && subGroupPolicy < policies.size(); subGroupPolicy++) {
            if (!placeRequired(subGroupPolicy, subGroups)) {
                return false;
            }
        }
        for (ToIntFunction<String> wanted :
                List.<ToIntFunction<String>>of(minMemberCountdown::required, minMemberCountdown::countable)) {
            for (PendingSubGroup pending : subGroups) {
                for (PodSetKey podSetKey : List.copyOf(pending.waiting.keySet())) {
                    boolean fits = true;
                    while (fits && pending.waiting.containsKey(podSetKey) && isWanted(podSetKey, wanted)) {
                        fits = pending.missingPods > 0
                                ? placeMinimum(pending)
                                : assign(pending, new GangRequest(GangMinimum.ONE, List.of(new PodSet(podSetKey, 1))));
                    }
                }
            }
        }
        return minMemberCountdown.total() <= 0
                && placementAttempt.request.minimum().roles().keySet().stream()
                        .allMatch(role -> minMemberCountdown.required(role) == 0);
    }

    private boolean isWanted(PodSetKey podSetKey, ToIntFunction<String> wanted) {
        return minMemberCountdown.required(podSetKey.role()) > 0
                || (minMemberCountdown.total() > 0 && wanted.applyAsInt(podSetKey.role()) > 0);
    }

    private boolean placeRequired(int position, List<PendingSubGroup> subGroups) {
        SubGroupPolicyFacts subGroupPolicy = policies.get(position);
        long owed = tally.missingSubGroups(position);
        List<PendingSubGroup> ready = subGroups.stream()
                .filter(pending -> pending.subGroup != null
                        && pending.subGroup.policyIndex() == position
                        && pending.missingPods > 0
                        && pending.size() >= pending.missingPods)
                .toList();
        if (ready.size() < owed) {
            placementAttempt.fail(new WaitReason(
                    WaitReason.Code.NOT_ENOUGH_TASKS,
                    "waiting for pods: policy \"" + subGroupPolicy.name() + "\" has fewer than "
                            + subGroupPolicy.minSubGroups() + " sub-groups of " + subGroupPolicy.size()));
            return false;
        }
        for (Iterator<PendingSubGroup> each = ready.iterator(); owed > 0 && each.hasNext(); ) {
            owed -= placeMinimum(each.next()) ? 1 : 0;
        }
        return owed <= 0;
    }

    private boolean placeMinimum(PendingSubGroup pending) {
        SubGroupPolicyFacts subGroupPolicy =
                policies.get(requireNonNull(pending.subGroup).policyIndex());
        if (pending.size() < pending.missingPods) {
            placementAttempt.fail(new WaitReason(
                    WaitReason.Code.NOT_ENOUGH_TASKS,
                    "waiting for pods: a sub-group of policy \"" + subGroupPolicy.name() + "\" has fewer than "
                            + subGroupPolicy.size()));
            return false;
        }
        if (!assign(
                pending,
                GangRequest.of(
                        new GangMinimum(pending.missingPods, Map.of()),
                        pending.waiting,
                        placementAttempt.policy.taskOrder(trial.gang)))) {
            if (placementAttempt.headroom.blockingLimit() == null) {
                placementAttempt.fail(new WaitReason(
                        WaitReason.Code.NOT_ENOUGH_RESOURCES,
                        "waiting for room for a whole sub-group of policy \"" + subGroupPolicy.name() + "\""
                                + (subGroupPolicy.tierLimit() != null
                                                && subGroupPolicy.tierLimit().hard()
                                        ? " within " + subGroupPolicy.tierLimit()
                                        : "")));
            }
            return false;
        }
        pending.missingPods = 0;
        return true;
    }

    private boolean assign(PendingSubGroup pending, GangRequest request) {
        SubGroupKey subGroupKey = pending.subGroup;
        GangTopology.NetworkTierLimit networkTierLimit = subGroupKey == null
                ? null
                : policies.get(subGroupKey.policyIndex()).tierLimit();
        List<Assignment> own = networkTierLimit == null
                ? List.of()
                : trial.allAssignments().stream()
                        .filter(assignment -> Objects.equals(
                                subGroupKey, assignment.constraints().subGroup()))
                        .toList();
        int mark = trial.checkpoint();
        if (domainFinder
                .withFreeCapacity(networkTierLimit, TopologyDomainFinder.nodesOf(own), domain, request.minResources())
                .stream()
                .noneMatch(place -> podSetPacker.pack(request, place))) {
            return false;
        }
        for (PodSetKey podSetKey : trial.podSetKeysSince(mark)) {
            pending.waiting.computeIfPresent(podSetKey, (_, count) -> count == 1 ? null : count - 1);
            minMemberCountdown.add(podSetKey.role(), 1);
        }
        return true;
    }

    /** Loose pods first, then the sub-groups in the order of their values, a shorter one being lower. */
    private List<PendingSubGroup> pendingSubGroups() {
        var loose = new PendingSubGroup(null);
        Map<SubGroupKey, PendingSubGroup> subGroups = new TreeMap<>(Comparator.comparingInt(SubGroupKey::policyIndex)
                .thenComparingInt(
                        subGroupKey -> subGroupKey.labelValues().toString().length())
                .thenComparing(subGroupKey -> subGroupKey.labelValues().toString()));
        for (PodSet podSet : placementAttempt.request.podSets()) {
            SubGroupKey subGroupKey = podSet.key().constraints().subGroup();
            PendingSubGroup pending =
                    subGroupKey == null ? loose : subGroups.computeIfAbsent(subGroupKey, PendingSubGroup::new);
            pending.waiting.put(podSet.key(), podSet.count());
            pending.missingPods = tally.missingPods(subGroupKey);
        }
        return Stream.concat(Stream.of(loose), subGroups.values().stream()).toList();
    }
}
