package io.merapi.scheduler.plugins.rescheduling;

import io.merapi.scheduler.config.PluginDefinition;
import io.merapi.scheduler.framework.PerNodeChecks;
import io.merapi.scheduler.framework.PerNodeScorePlugin;
import io.merapi.scheduler.framework.PluginFactory;
import io.merapi.scheduler.framework.PodContext;
import io.merapi.scheduler.framework.PodScope;
import java.util.Set;

/**
 * Keeps the replacement of a pod that was evicted from a busy node from being packed straight back onto it. The
 * evictions themselves are in the {@code descheduling} package.
 */
public record ReschedulingPlugin() implements PerNodeScorePlugin {
    public static final PluginDefinition<PluginFactory> DEFINITION = PluginDefinition.of(
            "rescheduling",
            ReschedulingSettings::parse,
            PluginDefinition.Trait.NEEDS_NODE_LOAD,
            PluginDefinition.Trait.NEEDS_SHUFFLE);

    private static final int WEIGHT = 1000;

    @Override
    public PodScope scope() {
        return PodScope.where((gang, _) -> !gang.movedOffNodes().isEmpty());
    }

    @Override
    public void addScores(PodContext pod, PerNodeChecks checks) {
        Set<String> movedOff = pod.gang().movedOffNodes();
        if (!movedOff.isEmpty()) {
            checks.addScore(WEIGHT, PerNodeChecks.Normalization.NONE, node -> movedOff.contains(node.name()) ? 0 : 1);
        }
    }
}
