package io.merapi.scheduler.plugins.binpack;

import static java.util.Objects.requireNonNullElse;

import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.config.ConfigSection;
import io.merapi.scheduler.framework.Plugin;
import io.merapi.scheduler.framework.PluginFactory;
import io.merapi.scheduler.plugins.fragmentation.FragmentationSettings;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The arguments of the binpack plugin. */
public record BinpackSettings(@Nullable Integer statedWeight, ResourceWeights resourceWeights)
        implements PluginFactory {
    static BinpackSettings parse(ConfigSection arguments) {
        return new BinpackSettings(
                arguments.nonNegativeInt("binpack.weight").orElse(null), ResourceWeights.parse(arguments, "binpack."));
    }

    public int weight() {
        return requireNonNullElse(statedWeight, 1);
    }

    /** At its full weight, binpack would outweigh the fragmentation plugin. So it yields, unless its weight is stated. */
    @Override
    public List<Plugin> create(ClusterCache cache) {
        return List.of(new BinpackPlugin(
                this, cache.resources(), statedWeight == null ? FragmentationSettings.scoredPods(cache) : _ -> false));
    }
}
