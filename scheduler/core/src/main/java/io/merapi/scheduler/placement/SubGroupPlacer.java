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

/**
 * Places a gang whose pods start a whole sub-group at a time: first the sub-groups that its policies require, then
 * whatever else makes up its minimum.
 */
final class SubGroupPlacer {
    /** The pending pods of one sub-group, or those that are in no sub-group. */
    private static final class PendingSubGroup {
        final @Nullable SubGroupKey subGroup;
        final Map<PodSetKey, Integer> waiting = new LinkedHashMap<>();

        /** How many more pods the sub-group needs before any of them may start. */
        int missingPods;

        PendingSubGroup(@Nullable SubGroupKey subGroupKey) {
            this.subGroup = subGroupKey;
        }

        int size() {
            return waiting.values().stream().mapToInt(count -> count).sum();
        }
    }

    private final PlacementAttempt attempt;
    private final Trial trial;
    private final PodSetPacker packer;
    private final TopologyDomainFinder domainFinder;
    private final TopologyDomain domain;
    private final List<SubGroupPolicyFacts> policies;
    private final SubGroupCounts counts;
    private final MinMemberCountdown remaining;

    SubGroupPlacer(
            PlacementAttempt attempt,
            Trial trial,
            PodSetPacker packer,
            TopologyDomainFinder domainFinder,
            TopologyDomain domain) {
        this.attempt = attempt;
        this.trial = trial;
        this.packer = packer;
        this.domainFinder = domainFinder;
        this.domain = domain;
        this.policies = trial.gang.topology().subGroupPolicies();
        this.counts = SubGroupCounts.of(trial.gang);
        this.remaining = new MinMemberCountdown(attempt.request.minimum());
    }

    boolean place() {
        List<PendingSubGroup> subGroups = pendingSubGroups();
        // Pods that do not exist yet are in no sub-group, so the required sub-groups are checked only once all pods
        // exist.
        boolean starting = !trial.gang.unassignedMinimum().isMet()
                && trial.gang.expectedPods().outstanding().isEmpty();
        for (int subGroupPolicy = 0; starting && subGroupPolicy < policies.size(); subGroupPolicy++) {
            if (!placeRequired(subGroupPolicy, subGroups)) {
                return false;
            }
        }
        for (ToIntFunction<String> wanted : List.<ToIntFunction<String>>of(remaining::required, remaining::countable)) {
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
        return remaining.total() <= 0
                && attempt.request.minimum().roles().keySet().stream().allMatch(role -> remaining.required(role) == 0);
    }

    private boolean isWanted(PodSetKey podSetKey, ToIntFunction<String> wanted) {
        return remaining.required(podSetKey.role()) > 0
                || (remaining.total() > 0 && wanted.applyAsInt(podSetKey.role()) > 0);
    }

    private boolean placeRequired(int position, List<PendingSubGroup> subGroups) {
        SubGroupPolicyFacts subGroupPolicy = policies.get(position);
        long missing = counts.missingSubGroups(position);
        List<PendingSubGroup> ready = subGroups.stream()
                .filter(pending -> pending.subGroup != null
                        && pending.subGroup.policyIndex() == position
                        && pending.missingPods > 0
                        && pending.size() >= pending.missingPods)
                .toList();
        if (ready.size() < missing) {
            attempt.fail(new WaitReason(
                    WaitReason.Code.NOT_ENOUGH_TASKS,
                    "waiting for pods: policy \"" + subGroupPolicy.name() + "\" has fewer than "
                            + subGroupPolicy.minSubGroups() + " sub-groups of " + subGroupPolicy.size()));
            return false;
        }
        for (Iterator<PendingSubGroup> each = ready.iterator(); missing > 0 && each.hasNext(); ) {
            missing -= placeMinimum(each.next()) ? 1 : 0;
        }
        return missing <= 0;
    }

    private boolean placeMinimum(PendingSubGroup pending) {
        SubGroupPolicyFacts subGroupPolicy =
                policies.get(requireNonNull(pending.subGroup).policyIndex());
        if (pending.size() < pending.missingPods) {
            attempt.fail(new WaitReason(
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
                        attempt.framework.taskOrder(trial.gang)))) {
            if (attempt.headroom.blockingLimit() == null) {
                attempt.fail(new WaitReason(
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
        GangTopology.NetworkTierLimit tierLimit = subGroupKey == null
                ? null
                : policies.get(subGroupKey.policyIndex()).tierLimit();
        List<Assignment> own = tierLimit == null
                ? List.of()
                : trial.allAssignments().stream()
                        .filter(assignment -> Objects.equals(
                                subGroupKey, assignment.constraints().subGroup()))
                        .toList();
        int checkpoint = trial.checkpoint();
        if (domainFinder
                .withFreeCapacity(tierLimit, TopologyDomainFinder.nodesOf(own), domain, request.minResources())
                .stream()
                .noneMatch(place -> packer.pack(request, place))) {
            return false;
        }
        for (PodSetKey podSetKey : trial.podSetKeysSince(checkpoint)) {
            pending.waiting.computeIfPresent(podSetKey, (_, count) -> count == 1 ? null : count - 1);
            remaining.add(podSetKey.role(), 1);
        }
        return true;
    }

    /**
     * Pods in no sub-group go first. The sub-groups follow by label value, shorter values first, so that 2 goes before
     * 10.
     */
    private List<PendingSubGroup> pendingSubGroups() {
        var ungrouped = new PendingSubGroup(null);
        Map<SubGroupKey, PendingSubGroup> subGroups = new TreeMap<>(Comparator.comparingInt(SubGroupKey::policyIndex)
                .thenComparingInt(
                        subGroupKey -> subGroupKey.labelValues().toString().length())
                .thenComparing(subGroupKey -> subGroupKey.labelValues().toString()));
        for (PodSet podSet : attempt.request.podSets()) {
            SubGroupKey subGroupKey = podSet.key().constraints().subGroup();
            PendingSubGroup pending =
                    subGroupKey == null ? ungrouped : subGroups.computeIfAbsent(subGroupKey, PendingSubGroup::new);
            pending.waiting.put(podSet.key(), podSet.count());
            pending.missingPods = counts.missingPods(subGroupKey);
        }
        return Stream.concat(Stream.of(ungrouped), subGroups.values().stream()).toList();
    }
}
