package io.merapi.scheduler.plugins.overcommit;

import io.merapi.scheduler.config.PluginDefinition;
import io.merapi.scheduler.framework.EnqueuePlugin;
import io.merapi.scheduler.framework.PluginFactory;
import io.merapi.scheduler.resources.ResourceVector;

/**
 * Limits how many pods are created only to wait: used and enqueued resources together stay within {@code factor} times
 * the capacity.
 */
public record OvercommitPlugin(double factor) implements EnqueuePlugin {
    public static final PluginDefinition<PluginFactory> DEFINITION =
            PluginDefinition.of("overcommit", OvercommitSettings::parse);

    @Override
    public boolean allowsEnqueue(
            ResourceVector requested, ResourceVector enqueued, ResourceVector capacity, ResourceVector free) {
        return requested
                .positiveResources()
                .allMatch(resource -> ResourceVector.sum(requested.get(resource), enqueued.get(resource))
                        <= ResourceVector.sum(free.get(resource), Math.round(capacity.get(resource) * (factor - 1))));
    }
}
