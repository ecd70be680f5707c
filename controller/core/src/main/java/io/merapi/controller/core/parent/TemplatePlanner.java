package io.merapi.controller.core.parent;

import io.merapi.api.batch.Job;
import io.merapi.api.flow.JobTemplate;
import io.merapi.api.flow.JobTemplateStatus;
import java.util.List;
import java.util.Map;

/** Keeps a JobTemplate's list of the jobs that were made from it. */
public final class TemplatePlanner {
    static final String CREATED_BY = "volcano.sh/createdByJobTemplate";

    private TemplatePlanner() {}

    public static ParentPlan plan(JobTemplate template, List<Job> jobs) {
        List<String> names =
                jobs.stream().map(job -> job.getMetadata().getName()).sorted().toList();
        var status = new JobTemplateStatus(
                names,
                template.getStatus() == null ? Map.of() : template.getStatus().otherFields());
        return ParentPlan.of(ParentAction.WriteStatus.of(template, status, List.of()).stream()
                .toList());
    }
}
