package io.merapi.scheduler.plugins.gang;

import io.merapi.scheduler.framework.JobOrderKey;
import io.merapi.scheduler.framework.JobOrderPlugin;

/** A gang's minimum goes before another's extra pods. Being listed is also what makes minimums bind. */
public record GangPlugin() implements JobOrderPlugin {
    @Override
    public int compareJobs(JobOrderKey a, JobOrderKey b) {
        return Boolean.compare(a.ready(), b.ready());
    }
}
