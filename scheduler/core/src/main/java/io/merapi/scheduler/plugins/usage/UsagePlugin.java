package io.merapi.scheduler.plugins.usage;

import io.merapi.scheduler.cache.NodeLoadCache;
import io.merapi.scheduler.config.PluginSettings;
import io.merapi.scheduler.facts.NodeLoad;
import io.merapi.scheduler.framework.DynamicFilterPlugin;
import io.merapi.scheduler.framework.DynamicScorePlugin;
import io.merapi.scheduler.framework.PerNodeChecks;
import io.merapi.scheduler.framework.PodContext;

/** Keeps pods off the nodes that are measured to be busy. A node without a fresh measurement passes, and scores nothing. */
public record UsagePlugin(PluginSettings.Usage settings, NodeLoadCache loads)
        implements DynamicFilterPlugin, DynamicScorePlugin {
    @Override
    public void addFilters(PodContext pod, PerNodeChecks checks) {
        if (!pod.isAssigned()) {
            checks.addFilter(node -> {
                NodeLoad load = loads.of(node);
                return load == null || (load.cpu() <= settings.cpuLimit() && load.memory() <= settings.memoryLimit())
                        ? null
                        : "are busier than the usage plugin's thresholds";
            });
        }
    }

    @Override
    public void addScores(PodContext pod, PerNodeChecks checks) {
        long weights = (long) settings.cpuWeight() + settings.memoryWeight();
        if (!loads.isEmpty() && weights > 0) {
            checks.addScore(settings.weight(), PerNodeChecks.Normalization.NONE, node -> {
                NodeLoad load = loads.of(node);
                return load == null
                        ? 0
                        : (settings.cpuWeight() * (100 - load.cpu()) + settings.memoryWeight() * (100 - load.memory()))
                                / weights;
            });
        }
    }
}
