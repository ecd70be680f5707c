package io.merapi.scheduler.plugins.nodegroup;

import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.config.ConfigSection;
import io.merapi.scheduler.framework.Plugin;
import io.merapi.scheduler.framework.PluginFactory;
import java.util.List;

/**
 * The arguments of the nodegroup plugin.
 *
 * @param preferredOrder whether an earlier group in a queue's preferred list scores higher than a later one
 * @param inherit whether a queue without an affinity takes that of its nearest ancestor with one
 */
record NodeGroupSettings(DefaultPlacement withoutAffinity, boolean preferredOrder, boolean inherit)
        implements PluginFactory {
    /** Where the pods of a queue that names no node group may run. */
    enum DefaultPlacement {
        NOWHERE,
        UNGROUPED_NODES,
        ANYWHERE
    }

    static NodeGroupSettings parse(ConfigSection arguments, boolean hierarchy) {
        boolean strict = arguments.flag("strict").orElse(true);
        DefaultPlacement withoutAffinity =
                arguments.flag("nodegroup.unrestrictedWithoutAffinity").orElse(false)
                        ? DefaultPlacement.ANYWHERE
                        : strict ? DefaultPlacement.NOWHERE : DefaultPlacement.UNGROUPED_NODES;
        return new NodeGroupSettings(
                withoutAffinity, arguments.flag("enablePreferredOrder").orElse(false), hierarchy);
    }

    @Override
    public List<Plugin> create(ClusterCache cache) {
        return List.of(new NodeGroupPlugin(this));
    }
}
