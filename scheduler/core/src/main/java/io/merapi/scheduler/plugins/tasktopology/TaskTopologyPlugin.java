package io.merapi.scheduler.plugins.tasktopology;

import io.merapi.scheduler.cache.Assignment;
import io.merapi.scheduler.cache.NodeInfo;
import io.merapi.scheduler.facts.podgroup.GangTopology;
import io.merapi.scheduler.framework.DynamicScorePlugin;
import io.merapi.scheduler.framework.PerNodeChecks;
import io.merapi.scheduler.framework.PodContext;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** Brings the pods of a gang's tasks together on nodes, or keeps them apart, as far as there is room. */
public record TaskTopologyPlugin(int weight) implements DynamicScorePlugin {
    @Override
    public void addScores(PodContext pod, PerNodeChecks checks) {
        GangTopology.TaskTopology tasks = pod.gang().topology().taskTopology();
        String role = pod.podSetKey().role();
        Set<String> affineTasks = tasks.affinity().stream()
                .filter(set -> set.contains(role))
                .flatMap(List::stream)
                .collect(Collectors.toSet());
        Set<String> antiAffineTasks = tasks.antiAffinity().stream()
                .filter(set -> set.contains(role))
                .flatMap(set -> set.stream().filter(other -> set.size() == 1 || !other.equals(role)))
                .collect(Collectors.toSet());
        if (affineTasks.isEmpty() && antiAffineTasks.isEmpty()) {
            return;
        }
        Map<NodeInfo, Long> affinePods = podsPerNode(pod, affineTasks);
        Map<NodeInfo, Long> antiAffinePods = podsPerNode(pod, antiAffineTasks);
        // A node with room for the friends that are yet to come is worth half of one that has them.
        long pendingAffinePods = pod.gang().pendingPodSets().entrySet().stream()
                .filter(podSetKey -> affineTasks.contains(podSetKey.getKey().role()))
                .mapToLong(Map.Entry::getValue)
                .sum();
        checks.addScore(
                100.0 * weight,
                PerNodeChecks.Normalization.NONE,
                node -> (affinePods.containsKey(node) ? 2 : 0)
                        + (double) Math.min(
                                        pendingAffinePods,
                                        pod.podSetKey().shape().request().copiesIn(node.free()))
                                / Math.max(1, pendingAffinePods)
                        - 4.0 * antiAffinePods.getOrDefault(node, 0L));
    }

    private static Map<NodeInfo, Long> podsPerNode(PodContext pod, Set<String> roles) {
        return pod.gangAssignments().get().stream()
                .filter(assignment -> roles.contains(assignment.role()))
                .collect(Collectors.groupingBy(Assignment::node, Collectors.counting()));
    }
}
