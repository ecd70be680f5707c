package io.merapi.scheduler.plugins.binpack;

import io.merapi.scheduler.cache.NodeTraits;
import io.merapi.scheduler.cache.Shape;
import io.merapi.scheduler.config.PluginSettings;
import io.merapi.scheduler.framework.NodeScorePlugin;
import io.merapi.scheduler.resources.ResourceIndex;
import io.merapi.scheduler.resources.ResourceVector;
import java.util.Map;
import java.util.function.IntToDoubleFunction;

/** Prefers the node that the pod leaves fullest, so that whole nodes stay free for large pods. */
public record BinpackPlugin(PluginSettings.Binpack settings, ResourceIndex resources) implements NodeScorePlugin {
    /** Scattered free GPUs cost far more than scattered CPU, so by default they outweigh it. */
    private static final int GPU_WEIGHT = 10;

    @Override
    public double score(Shape pod, NodeTraits node, ResourceVector used) {
        return 100.0
                * settings.weight()
                * fullness(
                        settings.resourceWeights(),
                        resources,
                        pod.request(),
                        resource -> node.fullness(resource, used, pod));
    }

    /** The weighted mean over the resources that are asked for. */
    public static double fullness(
            Map<String, Integer> listed, ResourceIndex resources, ResourceVector asked, IntToDoubleFunction fullness) {
        double sum = 0;
        long weights = 0;
        for (int resource = 0; resource < asked.size(); resource++) {
            if (asked.get(resource) > 0) {
                int weight = listed.getOrDefault(resources.name(resource), resources.isGpu(resource) ? GPU_WEIGHT : 0);
                sum += weight * fullness.applyAsDouble(resource);
                weights += weight;
            }
        }
        return weights == 0 ? 0 : sum / weights;
    }
}
