package io.merapi.scheduler.plugins.nodeorder;

import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.config.ConfigSection;
import io.merapi.scheduler.config.SchedulerConfig;
import io.merapi.scheduler.framework.Plugin;
import io.merapi.scheduler.framework.PluginFactory;
import io.merapi.scheduler.plugins.binpack.BinpackSettings;
import io.merapi.scheduler.plugins.fragmentation.FragmentationSettings;
import io.merapi.scheduler.plugins.podtopologyspread.PodTopologySpread;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The arguments of the nodeorder plugin: the weight of each score. The two that can be null have a default that depends on binpack and fragmentation.
 */
record NodeOrderSettings(
        @Nullable Integer leastRequested,
        int mostRequested,
        @Nullable Integer balanced,
        int nodeAffinity,
        int taints,
        int podAffinity,
        int imageLocality,
        int spread)
        implements PluginFactory {
    static NodeOrderSettings parse(ConfigSection arguments) {
        return new NodeOrderSettings(
                arguments.nonNegativeInt("leastrequested.weight").orElse(null),
                arguments.nonNegativeInt("mostrequested.weight").orElse(0),
                arguments.nonNegativeInt("balancedresource.weight").orElse(null),
                arguments.nonNegativeInt("nodeaffinity.weight").orElse(2),
                arguments.nonNegativeInt("tainttoleration.weight").orElse(3),
                arguments.nonNegativeInt("podaffinity.weight").orElse(2),
                arguments.nonNegativeInt("imagelocality.weight").orElse(1),
                arguments.nonNegativeInt("podtopologyspread.weight").orElse(2));
    }

    @Override
    public List<Plugin> create(ClusterCache cache) {
        boolean besideBinpack = cache.config()
                .plugin(BinpackSettings.class, SchedulerConfig.PluginSwitch.NODE_ORDER)
                .filter(binpack -> binpack.weight() > 0)
                .isPresent();
        return List.of(
                NodeOrderPlugin.of(this, besideBinpack || FragmentationSettings.isOn(cache.config())),
                new InterPodScorePlugin(this, cache.affinity(), new PodTopologySpread(cache)),
                new ImageLocalityPlugin(cache.nodes(), imageLocality));
    }
}
