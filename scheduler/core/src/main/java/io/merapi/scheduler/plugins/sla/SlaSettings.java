package io.merapi.scheduler.plugins.sla;

import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.config.ConfigSection;
import io.merapi.scheduler.framework.Plugin;
import io.merapi.scheduler.framework.PluginFactory;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The arguments of the sla plugin. {@code waitingTime} applies to the gangs that do not name their own. */
record SlaSettings(@Nullable Duration waitingTime) implements PluginFactory {
    static SlaSettings parse(ConfigSection arguments) {
        return new SlaSettings(arguments.positiveDuration("sla-waiting-time").orElse(null));
    }

    @Override
    public List<Plugin> create(ClusterCache cache) {
        return List.of(new SlaPlugin(this));
    }
}
