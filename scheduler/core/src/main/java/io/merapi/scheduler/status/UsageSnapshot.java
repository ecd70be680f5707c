package io.merapi.scheduler.status;

import static java.util.Objects.requireNonNull;

import io.merapi.api.ObjectRef;
import io.merapi.scheduler.cache.Assignment;
import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.PodInfo;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.resources.ResourceIndex;
import io.merapi.scheduler.resources.ResourceVector;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * What the pods on the nodes are charged, for the command line. Holds, reservations and binds that the watch has not
 * shown are left out. Amounts are in the units of {@link Quantities}, so GPUs are in thousandths.
 *
 * @param groups by the PodGroup's namespace/name
 */
public record UsageSnapshot(Map<String, NodeUsage> nodes, Map<String, Map<String, Long>> groups) {
    /**
     * One node.
     *
     * @param byQueue has the pods that are in no queue under the empty name
     * @param devices how many DRA devices it has of each DeviceClass
     */
    public record NodeUsage(
            Map<String, Long> allocatable,
            Map<String, Long> used,
            Map<String, Map<String, Long>> byQueue,
            List<GpuUsage> gpus,
            Map<String, Integer> devices,
            List<PodUsage> pods) {}

    /**
     * What one pod takes of its node.
     *
     * @param queue the queue that it is charged to, or empty
     */
    public record PodUsage(ObjectRef pod, String queue, Map<String, Long> used) {}

    public static UsageSnapshot of(ClusterCache cache) {
        Map<String, NodeUsage> nodes = new TreeMap<>();
        Map<String, ResourceVector> groups = new TreeMap<>();
        // Most pods have the same request as many others, and can share its map.
        Map<ResourceVector, Map<String, Long>> requests = new HashMap<>();
        cache.nodes().all().forEach(node -> {
            List<Assignment> running =
                    node.assignments().stream().filter(UsageSnapshot::isOnNode).toList();
            Map<String, ResourceVector> byQueue = new TreeMap<>();
            List<PodUsage> pods = new ArrayList<>();
            for (Assignment assignment : running) {
                QueueInfo queue = assignment.queue();
                Gang gang = assignment.gang();
                String queueName = queue == null ? "" : queue.name();
                byQueue.merge(queueName, assignment.request(), ResourceVector::plus);
                pods.add(new PodUsage(
                        requireNonNull(assignment.pod()).ref(),
                        queueName,
                        requests.computeIfAbsent(assignment.request(), cache.resources()::toMap)));
                if (gang != null) {
                    groups.merge(gang.key(), assignment.request(), ResourceVector::plus);
                }
            }
            nodes.put(
                    node.name(),
                    new NodeUsage(
                            cache.resources().toMap(node.allocatable()),
                            cache.resources().toMap(node.requested(UsageSnapshot::isOnNode)),
                            named(byQueue, cache.resources()),
                            GpuUsage.of(node, running, cache),
                            node.devices().published(),
                            pods));
        });
        return new UsageSnapshot(nodes, named(groups, cache.resources()));
    }

    private static boolean isOnNode(Assignment assignment) {
        PodInfo pod = assignment.pod();
        return pod != null && !pod.facts().node().isEmpty();
    }

    private static Map<String, Map<String, Long>> named(Map<String, ResourceVector> vectors, ResourceIndex resources) {
        Map<String, Map<String, Long>> named = new TreeMap<>();
        vectors.forEach((key, vector) -> named.put(key, resources.toMap(vector)));
        return named;
    }
}
