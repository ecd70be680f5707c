package io.merapi.scheduler.plugins.tasktopology;

import io.merapi.scheduler.cache.Assignment;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.NodeInfo;
import io.merapi.scheduler.cache.PodSetKey;
import io.merapi.scheduler.config.PluginDefinition;
import io.merapi.scheduler.facts.podgroup.GangTopology;
import io.merapi.scheduler.framework.PerNodeChecks;
import io.merapi.scheduler.framework.PerNodeScorePlugin;
import io.merapi.scheduler.framework.PluginFactory;
import io.merapi.scheduler.framework.PodContext;
import io.merapi.scheduler.framework.PodScope;
import io.merapi.scheduler.framework.TaskOrderPlugin;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Prefers to put the pods of tasks with affinity on the same nodes, and those with anti-affinity on different nodes.
 */
public record TaskTopologyPlugin(int weight) implements PerNodeScorePlugin, TaskOrderPlugin {
    public static final PluginDefinition<PluginFactory> DEFINITION =
            PluginDefinition.of("task-topology", TaskTopologySettings::parse);

    /** Tasks go in the order that the gang's annotation lists them, and those that it does not list go last. */
    @Override
    public int compareTasks(Gang gang, PodSetKey a, PodSetKey b) {
        List<String> order = gang.topology().taskTopology().order();
        return order.isEmpty() ? 0 : Integer.compare(position(a, order), position(b, order));
    }

    private static int position(PodSetKey pods, List<String> order) {
        int position = order.indexOf(pods.role());
        return position < 0 ? order.size() : position;
    }

    /** An order that the job states explicitly goes before pod priority. */
    @Override
    public boolean overridesFileOrder() {
        return true;
    }

    @Override
    public PodScope scope() {
        return PodScope.CONSTRAINED_PODS;
    }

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
        // A node that already has pods of an affine task scores 2, and one with capacity for all those still pending
        // scores 1.
        long pendingAffinePods = pod.gang().pendingPodSets().entrySet().stream()
                .filter(pods -> affineTasks.contains(pods.getKey().role()))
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
