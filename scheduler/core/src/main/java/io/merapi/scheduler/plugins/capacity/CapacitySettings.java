package io.merapi.scheduler.plugins.capacity;

import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.config.ConfigSection;
import io.merapi.scheduler.config.PluginSettings;
import io.merapi.scheduler.framework.Plugin;
import io.merapi.scheduler.framework.PluginFactory;
import java.util.List;

/**
 * The arguments of the capacity plugin.
 *
 * @param ancestorLevels how many levels of ancestors are checked, beside the two queues, when one reclaims from another
 */
record CapacitySettings(boolean hierarchy, int ancestorLevels)
        implements PluginFactory, PluginSettings.DeservedFromSpec {
    static CapacitySettings parse(ConfigSection arguments, boolean hierarchy) {
        arguments.warnIfPresent(
                List.of("capacity.DynamicResourceAllocationEnable", "capacity.DRAConsumableCapacityEnable"));
        return new CapacitySettings(
                hierarchy, arguments.nonNegativeInt("ancestorReclaimLevel").orElse(0));
    }

    @Override
    public List<Plugin> create(ClusterCache cache) {
        return List.of(new CapacityPlugin(this));
    }
}
