package io.merapi.scheduler.plugins.binpack;

import io.merapi.scheduler.cache.NodeTraits;
import io.merapi.scheduler.cache.Shape;
import io.merapi.scheduler.config.PluginDefinition;
import io.merapi.scheduler.framework.NodeBucketScorePlugin;
import io.merapi.scheduler.framework.PluginFactory;
import io.merapi.scheduler.resources.ResourceIndex;
import io.merapi.scheduler.resources.ResourceVector;

/** Prefers the node that is fullest with the pod on it, so that whole nodes stay free for large pods. */
public record BinpackPlugin(BinpackSettings settings, ResourceIndex resources) implements NodeBucketScorePlugin {
    public static final PluginDefinition<PluginFactory> DEFINITION =
            PluginDefinition.of("binpack", BinpackSettings::parse);

    @Override
    public double score(Shape pod, NodeTraits node, ResourceVector used) {
        return 100.0
                * settings.weight()
                * settings.resourceWeights()
                        .meanUtilization(resources, pod.request(), resource -> node.fullness(resource, used, pod));
    }
}
