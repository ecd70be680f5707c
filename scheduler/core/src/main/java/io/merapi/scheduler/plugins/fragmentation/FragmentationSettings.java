package io.merapi.scheduler.plugins.fragmentation;

import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.Shape;
import io.merapi.scheduler.config.ConfigSection;
import io.merapi.scheduler.config.SchedulerConfig;
import io.merapi.scheduler.config.VgpuSettings;
import io.merapi.scheduler.framework.Plugin;
import io.merapi.scheduler.framework.PluginFactory;
import java.util.List;
import java.util.function.Predicate;

/** The arguments of the fragmentation plugin. */
public record FragmentationSettings(int weight) implements PluginFactory {
    static FragmentationSettings parse(ConfigSection arguments) {
        return new FragmentationSettings(
                arguments.nonNegativeInt("fragmentation.weight").orElse(1));
    }

    /** Whether the configuration has the plugin score any pods. */
    public static boolean isOn(SchedulerConfig config) {
        return config.plugin(FragmentationSettings.class, SchedulerConfig.PluginSwitch.NODE_ORDER)
                .filter(settings -> settings.weight() > 0)
                .isPresent();
    }

    /** The pods that the plugin scores: those with GPUs, except vGPU pods under a policy of deviceshare. */
    public static Predicate<Shape> scoredPods(ClusterCache cache) {
        if (!isOn(cache.config())) {
            return _ -> false;
        }

        boolean vgpuHasPolicy = cache.config().vgpu().policy() != VgpuSettings.Policy.NONE;
        return pod -> cache.resources().hasGpus(pod.request())
                && !(vgpuHasPolicy && !pod.cards().vgpu().isEmpty());
    }

    @Override
    public List<Plugin> create(ClusterCache cache) {
        return List.of(new FragmentationPlugin(weight, scoredPods(cache), cache.recentGpuPods()));
    }
}
