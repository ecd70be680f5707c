package io.merapi.scheduler.plugins.tasktopology;

import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.config.ConfigSection;
import io.merapi.scheduler.framework.Plugin;
import io.merapi.scheduler.framework.PluginFactory;
import java.util.List;

/** The arguments of the task-topology plugin. */
record TaskTopologySettings(int weight) implements PluginFactory {
    static TaskTopologySettings parse(ConfigSection arguments) {
        return new TaskTopologySettings(
                arguments.nonNegativeInt("task-topology.weight").orElse(1));
    }

    @Override
    public List<Plugin> create(ClusterCache cache) {
        return List.of(new TaskTopologyPlugin(weight));
    }
}
