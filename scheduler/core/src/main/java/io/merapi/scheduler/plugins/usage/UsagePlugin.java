package io.merapi.scheduler.plugins.usage;

import io.merapi.scheduler.cache.ClusterEvent;
import io.merapi.scheduler.cache.NodeLoadCache;
import io.merapi.scheduler.config.PluginDefinition;
import io.merapi.scheduler.facts.NodeLoad;
import io.merapi.scheduler.framework.PerNodeChecks;
import io.merapi.scheduler.framework.PerNodeFilterPlugin;
import io.merapi.scheduler.framework.PerNodeScorePlugin;
import io.merapi.scheduler.framework.PluginFactory;
import io.merapi.scheduler.framework.PodContext;
import io.merapi.scheduler.framework.PodScope;
import java.util.Set;

/**
 * Keeps pods off the nodes whose measured load is above a threshold, and prefers the least loaded. A node without a
 * recent measurement passes, and scores 0.
 */
public record UsagePlugin(UsageSettings settings, NodeLoadCache loads)
        implements PerNodeFilterPlugin, PerNodeScorePlugin {
    public static final PluginDefinition<PluginFactory> DEFINITION =
            PluginDefinition.of("usage", UsageSettings::parse, PluginDefinition.Trait.NEEDS_NODE_LOAD);

    @Override
    public PodScope scope() {
        return PodScope.EVERY_POD;
    }

    @Override
    public Set<ClusterEvent> eventsToRegister() {
        return Set.of(ClusterEvent.NODE_LOAD_CHANGED);
    }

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
