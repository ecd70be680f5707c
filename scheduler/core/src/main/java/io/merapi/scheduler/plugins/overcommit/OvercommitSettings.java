package io.merapi.scheduler.plugins.overcommit;

import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.config.ConfigSection;
import io.merapi.scheduler.framework.Plugin;
import io.merapi.scheduler.framework.PluginFactory;
import java.util.List;
import java.util.Optional;

/** The arguments of the overcommit plugin. */
record OvercommitSettings(double factor) implements PluginFactory {
    static OvercommitSettings parse(ConfigSection arguments) {
        return new OvercommitSettings(arguments
                .argument(
                        "overcommit-factor",
                        "a number, 1 or more",
                        text -> Optional.of(Double.parseDouble(text))
                                .filter(factor -> factor >= 1 && Double.isFinite(factor)))
                .orElse(1.2));
    }

    @Override
    public List<Plugin> create(ClusterCache cache) {
        return List.of(new OvercommitPlugin(factor));
    }
}
