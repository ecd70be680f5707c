package io.merapi.scheduler.plugins.drf;

import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.config.PluginSettings;
import io.merapi.scheduler.framework.Plugin;
import io.merapi.scheduler.framework.PluginFactory;
import java.util.List;

/** The settings of the drf plugin. With {@code hierarchy}, it also orders queues and decides reclaim between them. */
record DrfSettings(boolean hierarchy) implements PluginFactory, PluginSettings.Hierarchical {
    @Override
    public List<Plugin> create(ClusterCache cache) {
        return hierarchy
                ? List.of(
                        new DrfPlugin(),
                        new HierarchicalDrfOrderPlugin(new DrfQueueTree(cache)),
                        new HierarchicalDrfReclaimPlugin(new DrfQueueTree(cache)))
                : List.of(new DrfPlugin());
    }
}
