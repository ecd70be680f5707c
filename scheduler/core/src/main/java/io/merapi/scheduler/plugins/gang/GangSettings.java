package io.merapi.scheduler.plugins.gang;

import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.config.ConfigSection;
import io.merapi.scheduler.config.PluginSettings;
import io.merapi.scheduler.framework.Plugin;
import io.merapi.scheduler.framework.PluginFactory;
import java.time.Duration;
import java.util.List;

/** The arguments of the gang plugin. */
public record GangSettings(Duration releaseAfter) implements PluginFactory, PluginSettings.GangScheduling {
    static GangSettings parse(ConfigSection arguments) {
        return new GangSettings(arguments.positiveDuration("gang.releaseAfter").orElse(Duration.ofMinutes(1)));
    }

    @Override
    public List<Plugin> create(ClusterCache cache) {
        return List.of(new GangPlugin());
    }
}
