package io.merapi.scheduler.plugins.resourcequota;

import io.merapi.scheduler.config.PluginDefinition;
import io.merapi.scheduler.framework.PluginFactory;
import java.util.List;

/**
 * Lets a configuration list Volcano's resourcequota plugin. It has nothing to do, because ResourceQuotas are always
 * enforced.
 */
public final class ResourceQuotaPlugin {
    public static final PluginDefinition<PluginFactory> DEFINITION =
            PluginDefinition.withoutArguments("resourcequota", _ -> List.of());

    private ResourceQuotaPlugin() {}
}
