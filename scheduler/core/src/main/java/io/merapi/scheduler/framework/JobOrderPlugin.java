package io.merapi.scheduler.framework;

/**
 * Orders the gangs of one queue, like Volcano's JobOrderFn.
 *
 * <p>The first plugin in file order that does not return 0 decides; then age, then name. Switch: {@code
 * enableJobOrder}.
 */
public non-sealed interface JobOrderPlugin extends Plugin {
    /**
     * Negative if {@code a} goes first. The keys are kept in sorted sets, so the result for two keys must never change,
     * except through {@link JobOrderKey#user}.
     */
    int compareJobs(JobOrderKey a, JobOrderKey b);
}
