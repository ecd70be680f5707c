package io.merapi.scheduler.plugins.usage;

import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.config.ConfigSection;
import io.merapi.scheduler.framework.Plugin;
import io.merapi.scheduler.framework.PluginFactory;
import java.util.List;

/** The arguments of the usage plugin. The limits are percentages of a node's CPU and memory. */
public record UsageSettings(int weight, int cpuWeight, int memoryWeight, double cpuLimit, double memoryLimit)
        implements PluginFactory {
    static UsageSettings parse(ConfigSection arguments) {
        ConfigSection thresholds = arguments.nested("thresholds");
        var settings = new UsageSettings(
                arguments.nonNegativeInt("usage.weight").orElse(5),
                arguments.nonNegativeInt("cpu.weight").orElse(1),
                arguments.nonNegativeInt("memory.weight").orElse(1),
                thresholds.nonNegativeNumber("cpu").orElse(80.0),
                thresholds.nonNegativeNumber("mem").orElse(80.0));
        thresholds.warnOfUnknownKeys();
        return settings;
    }

    @Override
    public List<Plugin> create(ClusterCache cache) {
        return List.of(new UsagePlugin(this, cache.loads()));
    }
}
