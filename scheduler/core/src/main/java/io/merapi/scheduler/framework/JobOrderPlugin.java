package io.merapi.scheduler.framework;

/** Orders the gangs of one queue. The first plugin in the file that sees a difference decides; then age, then name. */
public interface JobOrderPlugin {
    int compareJobs(JobOrderKey a, JobOrderKey b);
}
