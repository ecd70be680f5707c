package io.merapi.controller.wiring.cronjob;

import io.merapi.api.batch.CronJob;
import io.merapi.api.batch.Job;
import io.merapi.controller.core.cronjob.CronJobPlanner;
import io.merapi.controller.core.jobowner.JobOwnerPlan;
import io.merapi.controller.wiring.jobowner.JobOwnerController;
import io.merapi.controller.wiring.jobowner.JobsByOwnerIndex;
import io.merapi.controller.wiring.runtime.ControllerClock;
import io.merapi.controller.wiring.runtime.PrimaryCache;
import io.merapi.controller.wiring.write.WriteSender;
import java.time.Instant;
import java.util.List;

/** Reconciles CronJobs with the {@link CronJobPlanner}. */
public final class CronJobController extends JobOwnerController<CronJob> {
    public CronJobController(
            PrimaryCache<CronJob> cronJobs, JobsByOwnerIndex jobs, WriteSender writes, ControllerClock tasks) {
        super(CronJob.class, cronJobs, jobs, writes, tasks);
    }

    @Override
    protected JobOwnerPlan plan(CronJob cronJob, List<Job> ownedJobs, Instant now) {
        return CronJobPlanner.plan(cronJob, ownedJobs, now);
    }

    /** Whether the job's CronJob has yet to record its end. Until then the job's time to live must not delete it. */
    public boolean awaitsResultOf(Job job) {
        return ownerMayMatch(job, cronJob -> CronJobPlanner.awaitsResultOf(cronJob, job));
    }
}
