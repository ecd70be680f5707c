package io.merapi.scheduler.plugins.binpack;

import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.config.ConfigSection;
import io.merapi.scheduler.framework.Plugin;
import io.merapi.scheduler.framework.PluginFactory;
import java.util.List;

/** The arguments of the binpack plugin. */
public record BinpackSettings(int weight, ResourceWeights resourceWeights) implements PluginFactory {
    static BinpackSettings parse(ConfigSection arguments) {
        return new BinpackSettings(
                arguments.nonNegativeInt("binpack.weight").orElse(1), ResourceWeights.parse(arguments, "binpack."));
    }

    @Override
    public List<Plugin> create(ClusterCache cache) {
        return List.of(new BinpackPlugin(this, cache.resources()));
    }
}
