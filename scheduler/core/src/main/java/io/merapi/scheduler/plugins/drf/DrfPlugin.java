package io.merapi.scheduler.plugins.drf;

import io.merapi.scheduler.framework.JobOrderKey;
import io.merapi.scheduler.framework.JobOrderPlugin;

/** Dominant resource fairness: the job with the smallest dominant share goes first. */
public record DrfPlugin() implements JobOrderPlugin {
    @Override
    public int compareJobs(JobOrderKey a, JobOrderKey b) {
        return Double.compare(a.dominantShare(), b.dominantShare());
    }
}
