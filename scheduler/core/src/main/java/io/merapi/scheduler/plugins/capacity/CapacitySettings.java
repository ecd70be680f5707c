package io.merapi.scheduler.plugins.capacity;

import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.config.ConfigSection;
import io.merapi.scheduler.config.DeviceCounting;
import io.merapi.scheduler.config.PluginSettings;
import io.merapi.scheduler.framework.Plugin;
import io.merapi.scheduler.framework.PluginFactory;
import java.util.List;

/**
 * The arguments of the capacity plugin.
 *
 * @param ancestorLevels how many levels of ancestors are checked, beside the two queues, when one reclaims from another
 */
record CapacitySettings(boolean hierarchy, int ancestorLevels, DeviceCounting deviceCounting)
        implements PluginFactory, PluginSettings.DeservedFromSpec, PluginSettings.Hierarchical {
    static CapacitySettings parse(ConfigSection arguments, boolean hierarchy) {
        boolean byClass =
                arguments.flag("capacity.DynamicResourceAllocationEnable").orElse(true);
        boolean byCapacity =
                arguments.flag("capacity.DRAConsumableCapacityEnable").orElse(true);
        return new CapacitySettings(
                hierarchy,
                arguments.nonNegativeInt("ancestorReclaimLevel").orElse(0),
                new DeviceCounting(byClass, byClass && byCapacity));
    }

    @Override
    public List<Plugin> create(ClusterCache cache) {
        return List.of(new CapacityPlugin(this));
    }
}
