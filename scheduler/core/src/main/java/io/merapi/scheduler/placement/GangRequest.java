package io.merapi.scheduler.placement;

import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.GangMinimum;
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
 * What a gang wants next: a minimum, and the pods that could make it up, in task order. Gangs of one queue with equal needs
 * succeed or fail alike.
 */
public record GangRequest(GangMinimum minimum, List<PodSet> podSets) {
    /** Of a group whose pods are not known. */
    public static final GangRequest NONE = new GangRequest(new GangMinimum(0, Map.of()), List.of());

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

    private record PodSetCost(PodSet podSet, ResourceVector perPod) {}

    /** More pods of a slot than the minimum could use make no difference, so they are not counted. */
    public static GangRequest of(GangMinimum gangMinimum, Map<PodSetKey, Integer> pods, Comparator<PodSetKey> order) {
        int anyRole = gangMinimum.anyRole();
        return of(gangMinimum, pods, order, podSetKey -> gangMinimum.of(podSetKey.role()) + anyRole);
    }

    /** Where pods go in sub-groups, every one of them may make a difference. */
    public static GangRequest of(
            Gang gang, GangMinimum gangMinimum, Map<PodSetKey, Integer> pods, Framework framework) {
        return gang.topology().subGroupPolicies().isEmpty()
                ? of(gangMinimum, pods, framework.taskOrder(gang))
                : of(gangMinimum, pods, framework.taskOrder(gang), _ -> Integer.MAX_VALUE);
    }

    private static GangRequest of(
            GangMinimum gangMinimum,
            Map<PodSetKey, Integer> pods,
            Comparator<PodSetKey> order,
            ToIntFunction<PodSetKey> most) {
        return new GangRequest(
                gangMinimum,
                pods.entrySet().stream()
                        .sorted(Map.Entry.comparingByKey(order))
                        .map(entry ->
                                new PodSet(entry.getKey(), Math.min(entry.getValue(), most.applyAsInt(entry.getKey()))))
                        .filter(podSet -> podSet.count() > 0)
                        .toList());
    }

    /** What the minimum would still lack, if at most so many pods of each supply had a node. */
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

    /** The least of each resource that any choice of the pods asks for. */
    public ResourceVector minResources() {
        return minResources(podSet -> podSet.shape().request());
    }

    ResourceVector minResources(Function<PodSet, ResourceVector> each) {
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
        var minMemberCountdown = new MinMemberCountdown(minimum);
        long sum = 0;
        for (PodSetCost cheapest : costs.stream()
                .sorted(Comparator.comparingLong(pods -> pods.perPod().get(resource)))
                .toList()) {
            PodSet podSet = cheapest.podSet();
            int pods = Math.min(podSet.count(), minMemberCountdown.countable(podSet.role()));
            minMemberCountdown.add(podSet.role(), pods);
            sum = ResourceVector.sum(
                    sum, ResourceVector.product(pods, cheapest.perPod().get(resource)));
        }
        return sum;
    }

    /** Whether several pods must go together, and they differ in what they ask. */
    boolean hasMixedShapes() {
        return minimum.total() > 1
                && podSets.stream()
                        .anyMatch(podSet ->
                                !podSet.shape().equals(podSets.getFirst().shape()));
    }

    /** Whether where one pod goes can decide where another may, other than by room. */
    public boolean hasInterPodConstraints() {
        return podSets.stream().anyMatch(podSet -> podSet.key().constraints().dependOnOtherPods());
    }
}
