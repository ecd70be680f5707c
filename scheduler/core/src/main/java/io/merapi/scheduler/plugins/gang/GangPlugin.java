package io.merapi.scheduler.plugins.gang;

import io.merapi.scheduler.config.PluginDefinition;
import io.merapi.scheduler.framework.JobOrderKey;
import io.merapi.scheduler.framework.JobOrderPlugin;
import io.merapi.scheduler.framework.PluginFactory;

/**
 * Orders gangs that lack their minimum before gangs that only want extra pods. Listing the plugin also turns on
 * all-or-nothing binding, through {@link GangSettings}.
 */
public record GangPlugin() implements JobOrderPlugin {
    public static final PluginDefinition<PluginFactory> DEFINITION = PluginDefinition.of("gang", GangSettings::parse);

    @Override
    public int compareJobs(JobOrderKey a, JobOrderKey b) {
        return Boolean.compare(a.ready(), b.ready());
    }
}
