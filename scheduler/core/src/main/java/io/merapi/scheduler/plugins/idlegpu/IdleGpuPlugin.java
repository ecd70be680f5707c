package io.merapi.scheduler.plugins.idlegpu;

import io.merapi.scheduler.cache.NodeTraits;
import io.merapi.scheduler.cache.Shape;
import io.merapi.scheduler.framework.NodeScorePlugin;
import io.merapi.scheduler.resources.ResourceIndex;
import io.merapi.scheduler.resources.ResourceVector;

/** Keeps pods that use no GPU off the CPU and memory that a node's free GPUs stand for, while they have anywhere else to go. */
public record IdleGpuPlugin(ResourceIndex resources) implements NodeScorePlugin {
    /** More than all other scores can make up for. */
    private static final double PENALTY = 1e7;

    /** Each GPU stands for an equal part of its node. Of the nodes that it would encroach on, a pod takes the one that it costs least. */
    @Override
    public double score(Shape pod, NodeTraits node, ResourceVector used) {
        long gpus = node.allocatable().get(ResourceIndex.ANY_GPU);
        if (gpus == 0 || resources.hasGpus(pod.request())) {
            return 0;
        }
        double idle = 1 - (double) used.get(ResourceIndex.ANY_GPU) / gpus;
        double taken = Math.max(
                fractionTakenFromGpus(ResourceIndex.CPU, idle, pod, node, used),
                fractionTakenFromGpus(ResourceIndex.MEMORY, idle, pod, node, used));
        return idle <= 0 || taken <= 1e-9 ? 0 : -PENALTY * (1 + taken / idle);
    }

    private static double fractionTakenFromGpus(
            int resource, double idle, Shape pod, NodeTraits node, ResourceVector used) {
        return pod.request().get(resource) == 0 ? 0 : idle - (1 - node.fullness(resource, used, pod));
    }
}
