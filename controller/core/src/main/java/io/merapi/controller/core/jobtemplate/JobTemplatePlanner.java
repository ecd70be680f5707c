package io.merapi.controller.core.jobtemplate;

import io.merapi.api.batch.Job;
import io.merapi.api.flow.JobTemplate;
import io.merapi.api.flow.JobTemplateStatus;
import io.merapi.controller.core.jobowner.JobOwnerAction;
import io.merapi.controller.core.jobowner.JobOwnerPlan;
import java.util.List;
import java.util.Map;

/** Keeps a JobTemplate's list of the jobs that were made from it. */
public final class JobTemplatePlanner {

    private JobTemplatePlanner() {}

    public static JobOwnerPlan plan(JobTemplate template, List<Job> jobs) {
        List<String> names =
                jobs.stream().map(job -> job.getMetadata().getName()).sorted().toList();
        var status = new JobTemplateStatus(
                names,
                template.getStatus() == null ? Map.of() : template.getStatus().otherFields());
        return JobOwnerPlan.of(JobOwnerAction.WriteStatus.of(template, status, List.of()).stream()
                .toList());
    }
}
