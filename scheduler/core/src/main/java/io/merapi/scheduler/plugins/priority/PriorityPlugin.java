package io.merapi.scheduler.plugins.priority;

import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.PodSetKey;
import io.merapi.scheduler.config.PluginDefinition;
import io.merapi.scheduler.framework.JobOrderKey;
import io.merapi.scheduler.framework.JobOrderPlugin;
import io.merapi.scheduler.framework.PluginFactory;
import io.merapi.scheduler.framework.PreemptionPlugin;
import io.merapi.scheduler.framework.TaskOrderPlugin;
import java.util.List;

/** Orders gangs and pods by priority, and lets a gang preempt gangs of lower priority in its queue. */
public record PriorityPlugin() implements JobOrderPlugin, TaskOrderPlugin, PreemptionPlugin {
    public static final PluginDefinition<PluginFactory> DEFINITION =
            PluginDefinition.withoutArguments("priority", _ -> List.of(new PriorityPlugin()));

    @Override
    public int compareJobs(JobOrderKey a, JobOrderKey b) {
        return Integer.compare(b.priority(), a.priority());
    }

    @Override
    public int compareTasks(Gang gang, PodSetKey a, PodSetKey b) {
        return Integer.compare(b.priority(), a.priority());
    }

    @Override
    public PreemptionCriterion preemptionCriterion() {
        return PreemptionCriterion.LOWER_PRIORITY;
    }
}
