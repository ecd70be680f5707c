package io.merapi.scheduler.plugins.idlegpu;

import io.merapi.scheduler.cache.NodeTraits;
import io.merapi.scheduler.cache.Shape;
import io.merapi.scheduler.framework.NodeBucketScorePlugin;
import io.merapi.scheduler.framework.PluginFactory;
import io.merapi.scheduler.resources.ResourceIndex;
import io.merapi.scheduler.resources.ResourceVector;
import java.util.List;

/**
 * Keeps CPU and memory free for idle GPUs. On a node with 4 GPUs and 64 CPUs, each idle GPU sets aside 16 CPUs. A pod
 * without GPUs uses those only if it fits on no other node.
 */
public record IdleGpuPlugin(ResourceIndex resources) implements NodeBucketScorePlugin {
    public static final PluginFactory ALWAYS_ON = cache -> List.of(new IdleGpuPlugin(cache.resources()));

    /** Large enough to outweigh all other scores together. */
    private static final double PENALTY = 1e7;

    /** If a pod must use what is set aside, it prefers the node where it takes the smallest part of that. */
    @Override
    public double score(Shape pod, NodeTraits node, ResourceVector used) {
        long gpus = node.allocatable().get(ResourceIndex.ANY_GPU);
        if (gpus == 0 || resources.hasGpus(pod.request()) || mayClaimGpus(pod, node)) {
            return 0;
        }
        double idle = 1 - (double) used.get(ResourceIndex.ANY_GPU) / gpus;
        double taken = Math.max(
                fractionTakenFromGpus(ResourceIndex.CPU, idle, pod, node, used),
                fractionTakenFromGpus(ResourceIndex.MEMORY, idle, pod, node, used));
        return idle <= 0 || taken <= 1e-9 ? 0 : -PENALTY * (1 + taken / idle);
    }

    private boolean mayClaimGpus(Shape pod, NodeTraits node) {
        return pod.requirements().claimsDevices()
                && node.allocatable().positiveResources().anyMatch(resources::isGpuDevice);
    }

    private static double fractionTakenFromGpus(
            int resource, double idle, Shape pod, NodeTraits node, ResourceVector used) {
        return pod.request().get(resource) == 0 ? 0 : idle - (1 - node.fullness(resource, used, pod));
    }
}
