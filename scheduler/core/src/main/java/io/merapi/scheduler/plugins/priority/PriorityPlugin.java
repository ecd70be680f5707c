package io.merapi.scheduler.plugins.priority;

import io.merapi.scheduler.cache.PodSetKey;
import io.merapi.scheduler.framework.JobOrderKey;
import io.merapi.scheduler.framework.JobOrderPlugin;
import io.merapi.scheduler.framework.TaskOrderPlugin;

/** Higher priority goes first. */
public record PriorityPlugin() implements JobOrderPlugin, TaskOrderPlugin {
    @Override
    public int compareJobs(JobOrderKey a, JobOrderKey b) {
        return Integer.compare(b.priority(), a.priority());
    }

    @Override
    public int compareTasks(PodSetKey a, PodSetKey b) {
        return Integer.compare(b.priority(), a.priority());
    }
}
