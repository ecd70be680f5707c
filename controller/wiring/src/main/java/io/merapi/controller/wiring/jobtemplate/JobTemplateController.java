package io.merapi.controller.wiring.jobtemplate;

import io.merapi.api.batch.Job;
import io.merapi.api.flow.JobTemplate;
import io.merapi.controller.core.jobowner.JobOwnerPlan;
import io.merapi.controller.core.jobtemplate.JobTemplatePlanner;
import io.merapi.controller.wiring.jobowner.JobOwnerController;
import io.merapi.controller.wiring.jobowner.JobsByOwnerIndex;
import io.merapi.controller.wiring.runtime.ControllerClock;
import io.merapi.controller.wiring.runtime.PrimaryCache;
import io.merapi.controller.wiring.write.WriteSender;
import java.time.Instant;
import java.util.List;

/** Reconciles JobTemplates with the {@link JobTemplatePlanner}. */
public final class JobTemplateController extends JobOwnerController<JobTemplate> {
    public JobTemplateController(
            PrimaryCache<JobTemplate> templates, JobsByOwnerIndex jobs, WriteSender writes, ControllerClock tasks) {
        super(JobTemplate.class, templates, jobs, writes, tasks);
    }

    @Override
    protected JobOwnerPlan plan(JobTemplate template, List<Job> ownedJobs, Instant now) {
        return JobTemplatePlanner.plan(template, ownedJobs);
    }
}
