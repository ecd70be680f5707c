package io.merapi.scheduler.plugins.drf;

import io.merapi.scheduler.config.PluginDefinition;
import io.merapi.scheduler.framework.JobOrderKey;
import io.merapi.scheduler.framework.JobOrderPlugin;
import io.merapi.scheduler.framework.PluginFactory;
import io.merapi.scheduler.framework.PreemptionPlugin;

/**
 * Dominant resource fairness between the gangs of a queue: the one with the smallest dominant share goes first, and may
 * preempt the extra pods of the others.
 */
public record DrfPlugin() implements JobOrderPlugin, PreemptionPlugin {
    public static final PluginDefinition<PluginFactory> DEFINITION =
            PluginDefinition.hierarchical("drf", (_, hierarchy) -> new DrfSettings(hierarchy));

    @Override
    public int compareJobs(JobOrderKey a, JobOrderKey b) {
        return Double.compare(a.dominantShare(), b.dominantShare());
    }

    @Override
    public PreemptionCriterion preemptionCriterion() {
        return PreemptionCriterion.LARGER_SHARE;
    }
}
