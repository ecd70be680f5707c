package io.merapi.scheduler.plugins.rescheduling;

import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.config.ConfigSection;
import io.merapi.scheduler.framework.Plugin;
import io.merapi.scheduler.framework.PluginFactory;
import java.time.Duration;
import java.util.List;

/**
 * The arguments of the rescheduling plugin. At most once in each interval, pods move from nodes above either high
 * threshold to nodes below both low ones. The thresholds are percentages.
 */
public record ReschedulingSettings(
        Duration interval, double lowCpu, double lowMemory, double highCpu, double highMemory)
        implements PluginFactory {
    static ReschedulingSettings parse(ConfigSection arguments) {
        arguments.warnIfPresent(List.of("metricsPeriod"));
        ConfigSection params = arguments.empty();
        for (ConfigSection strategy : arguments.nestedList("strategies")) {
            String name = strategy.string("name").orElse("");
            if (name.equals("lowNodeUtilization")) {
                params = strategy.nested("params");
                strategy.warnOfUnknownKeys();
            } else {
                strategy.warn("name", "strategy \"" + name + "\" has no effect; only lowNodeUtilization has");
            }
        }
        ConfigSection low = params.nested("thresholds");
        ConfigSection high = params.nested("targetThresholds");
        var settings = new ReschedulingSettings(
                arguments.positiveDuration("interval").orElse(Duration.ofMinutes(5)),
                low.nonNegativeNumber("cpu").orElse(100.0),
                low.nonNegativeNumber("memory").orElse(100.0),
                high.nonNegativeNumber("cpu").orElse(100.0),
                high.nonNegativeNumber("memory").orElse(100.0));
        List.of(low, high).forEach(thresholds -> thresholds.warnIfPresent(List.of("pods")));
        List.of(low, high, params).forEach(ConfigSection::warnOfUnknownKeys);
        return settings;
    }

    @Override
    public List<Plugin> create(ClusterCache cache) {
        return List.of(new ReschedulingPlugin());
    }
}
