package io.merapi.scheduler.plugins.binpack;

import io.merapi.scheduler.cache.NodeTraits;
import io.merapi.scheduler.cache.Shape;
import io.merapi.scheduler.config.PluginDefinition;
import io.merapi.scheduler.framework.NodeBucketScorePlugin;
import io.merapi.scheduler.framework.PluginFactory;
import io.merapi.scheduler.resources.ResourceIndex;
import io.merapi.scheduler.resources.ResourceVector;
import java.util.function.Predicate;

/**
 * Prefers the node that is fullest with the pod on it, so that whole nodes stay free for large pods.
 *
 * @param onlyBreaksTies the pods for which another plugin's score is to decide
 */
public record BinpackPlugin(BinpackSettings settings, ResourceIndex resources, Predicate<Shape> onlyBreaksTies)
        implements NodeBucketScorePlugin {
    public static final PluginDefinition<PluginFactory> DEFINITION =
            PluginDefinition.of("binpack", BinpackSettings::parse);

    /** The weight at which a full node is worth as much as a twentieth of a GPU is to the fragmentation plugin. */
    private static final double TIE_BREAKING_WEIGHT = 0.05;

    @Override
    public double score(Shape pod, NodeTraits node, ResourceVector used) {
        return 100.0
                * (onlyBreaksTies.test(pod) ? TIE_BREAKING_WEIGHT : settings.weight())
                * settings.resourceWeights()
                        .meanUtilization(resources, pod.request(), resource -> node.fullness(resource, used, pod));
    }
}
