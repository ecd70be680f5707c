package io.merapi.scheduler;

import io.merapi.scheduler.config.ConfigException;
import io.merapi.scheduler.config.SchedulerConfig;
import io.merapi.scheduler.plugins.PluginRegistry;

/**
 * Parses volcano-scheduler.conf with the plugins of the {@link PluginRegistry}. No other class depends on the registry.
 */
public final class SchedulerConfigParser {
    private SchedulerConfigParser() {}

    /** Throws {@link ConfigException} if the file is invalid. */
    public static SchedulerConfig parse(String text) {
        return SchedulerConfig.parse(text, PluginRegistry.ALL);
    }

    /** The configuration that applies until a file is loaded. */
    public static SchedulerConfig builtIn() {
        return parse(SchedulerConfig.BUILT_IN);
    }
}
