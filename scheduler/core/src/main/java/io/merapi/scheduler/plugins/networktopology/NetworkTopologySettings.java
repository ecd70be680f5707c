package io.merapi.scheduler.plugins.networktopology;

import io.merapi.api.resources.Quantities;
import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.config.ConfigSection;
import io.merapi.scheduler.framework.Plugin;
import io.merapi.scheduler.framework.PluginFactory;
import io.merapi.scheduler.plugins.binpack.ResourceWeights;
import java.util.List;
import java.util.Map;

/**
 * The arguments of the network-topology-aware plugin.
 *
 * @param packsAllPods whether pods without a network topology prefer the fullest HyperNodes too
 * @param fading how much a HyperNode's utilization counts, relative to that of the tier below
 */
record NetworkTopologySettings(int weight, ResourceWeights resourceWeights, boolean packsAllPods, double fading)
        implements PluginFactory {
    /** Applies if the plugin is not listed, or its {@code enableNodeOrder} is off. */
    static final NetworkTopologySettings UNLISTED = new NetworkTopologySettings(
            1, new ResourceWeights(Map.of(Quantities.CPU, 1, Quantities.MEMORY, 1)), false, 0);

    static NetworkTopologySettings parse(ConfigSection arguments) {
        arguments.warnIfPresent(List.of("hypernode.gradient.evict.max-hypernodes"));
        return new NetworkTopologySettings(
                arguments.nonNegativeInt("weight").orElse(1),
                ResourceWeights.parse(arguments, "hypernode.binpack."),
                arguments.flag("hypernode.binpack.normal-pod.enable").orElse(true),
                arguments
                        .nonNegativeNumber("hypernode.binpack.normal-pod.fading")
                        .orElse(0.8));
    }

    /** Creates nothing: {@link NetworkTopologyPlugin#ALWAYS_ON} creates the one instance, with these settings. */
    @Override
    public List<Plugin> create(ClusterCache cache) {
        return List.of();
    }
}
