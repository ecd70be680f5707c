package io.merapi.scheduler.plugins.predicates;

import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.config.ConfigSection;
import io.merapi.scheduler.config.PluginSettings;
import io.merapi.scheduler.config.VolumeSettings;
import io.merapi.scheduler.framework.Plugin;
import io.merapi.scheduler.framework.PluginFactory;
import io.merapi.scheduler.plugins.podtopologyspread.PodTopologySpread;
import java.time.Duration;
import java.util.List;

/** The arguments of the predicates plugin: which of its filters are on. */
record PredicatesSettings(
        boolean nodeAffinity,
        boolean taints,
        boolean ports,
        boolean podAffinity,
        boolean spread,
        VolumeSettings volumes)
        implements PluginFactory, PluginSettings.VolumeChecking {
    private static final List<String> IGNORED_ARGUMENTS = List.of(
            "predicate.CacheEnable",
            "predicate.DynamicResourceAllocationEnable",
            "volumebinding.shape",
            "dynamicresources.filterTimeoutSeconds");

    static PredicatesSettings parse(ConfigSection arguments) {
        arguments.warnIfPresent(IGNORED_ARGUMENTS);
        return new PredicatesSettings(
                arguments.flag("predicate.NodeAffinityEnable").orElse(true),
                arguments.flag("predicate.TaintTolerationEnable").orElse(true),
                arguments.flag("predicate.NodePortsEnable").orElse(true),
                arguments.flag("predicate.PodAffinityEnable").orElse(true),
                arguments.flag("predicate.PodTopologySpreadEnable").orElse(true),
                new VolumeSettings(
                        arguments.flag("predicate.VolumeBindingEnable").orElse(true),
                        arguments.flag("predicate.VolumeZoneEnable").orElse(true),
                        arguments.flag("predicate.NodeVolumeLimitsEnable").orElse(true),
                        Duration.ofSeconds(Math.max(
                                1,
                                arguments
                                        .nonNegativeInt("volumebinding.bindTimeoutSeconds")
                                        .orElse(600))),
                        arguments.nonNegativeInt("volumebinding.weight").orElse(1)));
    }

    @Override
    public List<Plugin> create(ClusterCache cache) {
        return List.of(new PredicatesPlugin(this, cache.affinity(), new PodTopologySpread(cache)));
    }
}
