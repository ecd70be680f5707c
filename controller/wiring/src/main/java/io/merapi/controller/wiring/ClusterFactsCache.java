package io.merapi.controller.wiring;

import io.merapi.api.batch.Job;
import io.merapi.controller.core.facts.QueueStateFacts;
import io.merapi.controller.core.job.pod.NodeReachability;
import io.merapi.controller.core.job.state.JobSnapshot;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;

/**
 * The facts about the rest of the cluster that jobs and queues are planned from. Watch threads write them while
 * reconcilers read.
 */
final class ClusterFactsCache {
    final Map<String, QueueStateFacts> queues = new ConcurrentHashMap<>();
    final GpuKindCache gpuKinds = new GpuKindCache();
    final Map<String, Integer> priorities = new ConcurrentHashMap<>();
    final Map<String, NodeReachability> nodes = new ConcurrentHashMap<>();

    /** The PersistentVolumeClaims that exist, as namespace/name. */
    final Set<String> claims = ConcurrentHashMap.newKeySet();

    JobSnapshot.ClusterLookups lookups(Predicate<Job> awaitedByOwner, Set<String> schedulerNames) {
        return new JobSnapshot.ClusterLookups(
                queues,
                gpuKinds.resolved(),
                priorities,
                claims,
                node -> nodes.getOrDefault(node, NodeReachability.MISSING),
                awaitedByOwner,
                schedulerNames);
    }
}
