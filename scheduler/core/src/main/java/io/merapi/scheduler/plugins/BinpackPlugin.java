package io.merapi.scheduler.plugins;

import io.merapi.scheduler.config.PluginSettings;
import io.merapi.scheduler.model.NodeTraits;
import io.merapi.scheduler.model.Shape;
import io.merapi.scheduler.resources.Amounts;
import io.merapi.scheduler.resources.ResourceIndex;

/** Prefers the node that the pod leaves fullest, so that whole nodes stay free for large pods. */
record BinpackPlugin(PluginSettings.Binpack settings, ResourceIndex resources) implements NodeScore {
    /** Scattered free GPUs cost far more than scattered CPU, so by default they outweigh it. */
    private static final int GPU_WEIGHT = 10;

    @Override
    public double score(Shape pod, NodeTraits node, Amounts used) {
        double sum = 0;
        long weights = 0;
        for (int resource = 0; resource < pod.request().size(); resource++) {
            if (pod.request().get(resource) > 0) {
                int weight = settings.resourceWeights()
                        .getOrDefault(resources.name(resource), resources.isGpu(resource) ? GPU_WEIGHT : 0);
                sum += weight * node.fullness(resource, used, pod);
                weights += weight;
            }
        }
        return weights == 0 ? 0 : 100.0 * settings.weight() * sum / weights;
    }
}
