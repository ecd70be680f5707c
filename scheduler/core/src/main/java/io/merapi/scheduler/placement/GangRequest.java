package io.merapi.scheduler.placement;

import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.GangMinimum;
import io.merapi.scheduler.cache.NodeReservationAccess;
import io.merapi.scheduler.cache.PodSetKey;
import io.merapi.scheduler.cache.Shape;
import io.merapi.scheduler.framework.Framework;
import io.merapi.scheduler.resources.ResourceVector;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.ToIntFunction;
import java.util.function.ToLongFunction;

/**
 * What a gang asks for next: a minimum number of pods, and the pod sets that can make it up, in task order. Gangs of
 * one queue with equal requests all fit or all fail, so only one of them is tried.
 *
 * @param access the NodeReservations whose nodes the pods may not use
 */
public record GangRequest(GangMinimum minimum, List<PodSet> podSets, NodeReservationAccess access) {
    /** The request of a PodGroup whose pods are not known yet. */
    public static final GangRequest NONE = new GangRequest(new GangMinimum(0, Map.of()), List.of());

    /** A number of interchangeable pods, like Kueue's PodSet. */
    public record PodSet(PodSetKey key, int count) {
        public Shape shape() {
            return key.shape();
        }

        String role() {
            return key.role();
        }

        String describe() {
            return role().isEmpty() ? "a pod" : "a pod of task \"" + role() + "\"";
        }
    }

    /** A pod set, and the resources that each of its pods counts for. */
    private record PodSetCost(PodSet podSet, ResourceVector perPod) {}

    /** A request that no NodeReservation limits. */
    public GangRequest(GangMinimum minimum, List<PodSet> podSets) {
        this(minimum, podSets, NodeReservationAccess.OPEN);
    }

    public GangRequest with(NodeReservationAccess other) {
        return other.equals(access) ? this : new GangRequest(minimum, podSets, other);
    }

    /** Caps each pod set at the number of pods that the minimum could use, so that more gangs have equal requests. */
    public static GangRequest of(GangMinimum minimum, Map<PodSetKey, Integer> pods, Comparator<PodSetKey> order) {
        int anyRole = minimum.anyRole();
        return of(minimum, pods, order, podSetKey -> minimum.of(podSetKey.role()) + anyRole);
    }

    /** Does not cap the pod sets of a gang with sub-groups, where any pod may be needed to complete one. */
    public static GangRequest of(Gang gang, GangMinimum minimum, Map<PodSetKey, Integer> pods, Framework framework) {
        GangRequest request = gang.topology().subGroupPolicies().isEmpty()
                ? of(minimum, pods, framework.taskOrder(gang))
                : of(minimum, pods, framework.taskOrder(gang), _ -> Integer.MAX_VALUE);
        return request.with(gang.nodeAccess());
    }

    private static GangRequest of(
            GangMinimum minimum,
            Map<PodSetKey, Integer> pods,
            Comparator<PodSetKey> order,
            ToIntFunction<PodSetKey> most) {
        return new GangRequest(
                minimum,
                pods.entrySet().stream()
                        .sorted(Map.Entry.comparingByKey(order))
                        .map(entry ->
                                new PodSet(entry.getKey(), Math.min(entry.getValue(), most.applyAsInt(entry.getKey()))))
                        .filter(podSet -> podSet.count() > 0)
                        .toList());
    }

    /**
     * The part of the minimum that would still be unmet if, of each pod set, only the {@code possible} pods got a node.
     */
    public GangMinimum unmetMinimum(ToLongFunction<PodSet> possible) {
        Map<String, Long> byRole = new HashMap<>();
        long total = 0;
        for (PodSet podSet : podSets) {
            long pods = Math.min(podSet.count(), possible.applyAsLong(podSet));
            byRole.merge(podSet.role(), pods, Long::sum);
            total += pods;
        }
        return minimum.less(total, role -> byRole.getOrDefault(role, 0L));
    }

    /** For each resource, the least that any choice of pods that meets the minimum would request. */
    public ResourceVector minResources() {
        return minResources(podSet -> podSet.shape().request());
    }

    /** The same, if each pod of a pod set counts as {@code each}. */
    public ResourceVector minResources(Function<PodSet, ResourceVector> each) {
        if (podSets.size() == 1) {
            return ResourceVector.NONE.plus(each.apply(podSets.getFirst()), minimum.total());
        }
        List<PodSetCost> costs = podSets.stream()
                .map(podSet -> new PodSetCost(podSet, each.apply(podSet)))
                .toList();
        return ResourceVector.of(
                costs.stream().mapToInt(pods -> pods.perPod().size()).max().orElse(0),
                resource -> minResources(costs, resource));
    }

    private long minResources(List<PodSetCost> costs, int resource) {
        var remaining = new MinMemberCountdown(minimum);
        long sum = 0;
        for (PodSetCost cheapest : costs.stream()
                .sorted(Comparator.comparingLong(pods -> pods.perPod().get(resource)))
                .toList()) {
            PodSet podSet = cheapest.podSet();
            int pods = Math.min(podSet.count(), remaining.countable(podSet.role()));
            remaining.add(podSet.role(), pods);
            sum = ResourceVector.sum(
                    sum, ResourceVector.product(pods, cheapest.perPod().get(resource)));
        }
        return sum;
    }

    /** Whether the minimum is more than one pod, and the pod sets have different shapes. */
    boolean hasMixedShapes() {
        return minimum.total() > 1
                && podSets.stream()
                        .anyMatch(podSet ->
                                !podSet.shape().equals(podSets.getFirst().shape()));
    }

    /**
     * Whether one pod's node can limit where another may go, other than by using capacity: by affinity, spread, ports
     * or claims.
     */
    public boolean hasInterPodConstraints() {
        return podSets.stream().anyMatch(podSet -> podSet.key().constraints().dependOnOtherPods());
    }
}
