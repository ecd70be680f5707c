package io.merapi.admission.core.job;

import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.admission.core.Settings;
import io.merapi.admission.core.queue.QueueChoice;
import io.merapi.admission.core.review.Field;
import io.merapi.admission.core.review.Findings;
import io.merapi.admission.core.review.Words;
import io.merapi.api.Keys;
import io.merapi.api.Names;
import io.merapi.api.batch.JobSpec;
import java.util.List;

/** Warnings about a job that can run, but probably not as its author expects. */
final class JobAdvice {
    private static final String FALSE_GROUP_KEY = "scheduling.volcano.sh/group-name";

    private static final int SECONDS_FOR_ARGO_TO_LOOK = 10;

    private JobAdvice() {}

    static void give(JsonNode job, JobSpec spec, Settings settings, Findings findings) {
        warnOfScheduler(Field.SPEC.at("schedulerName"), job, settings, findings);
        QueueChoice.warnOfLookalikes(Field.METADATA, job, findings);

        if (spec.totalReplicas() == 0 && !spec.tasks().isEmpty()) {
            findings.warn(JobLimits.TASKS, "no task has replicas, so the job runs nothing until it is scaled up");
        }
        warnOfWorkflow(job, findings);
        for (int i = 0; i < spec.tasks().size(); i++) {
            warnOfTemplate(JobLimits.TASKS.at(i).at("template"), job, settings, findings);
        }
    }

    private static void warnOfWorkflow(JsonNode job, Findings findings) {
        Field ttl = Field.SPEC.at("ttlSecondsAfterFinished");
        if (ttl.in(job).asLong(Long.MAX_VALUE) < SECONDS_FOR_ARGO_TO_LOOK
                && Field.METADATA
                        .in(job)
                        .path("ownerReferences")
                        .valueStream()
                        .anyMatch(owner -> owner.path("apiVersion").asText().startsWith("argoproj.io/"))) {
            findings.warn(
                    ttl,
                    "Argo looks at the job every 5 s, and fails the step if it is gone; give it at least "
                            + SECONDS_FOR_ARGO_TO_LOOK);
        }
    }

    private static void warnOfTemplate(Field template, JsonNode job, Settings settings, Findings findings) {
        Field pod = template.at("spec");
        warnOfScheduler(pod.at("schedulerName"), job, settings, findings);
        if (pod.in(job).isObject() && pod.at("restartPolicy").in(job).asText("").isEmpty()) {
            findings.warn(
                    pod.at("restartPolicy"),
                    "is not set and so is Always: these pods never finish; set Never or OnFailure if they should");
        }
        QueueChoice.warnOfLookalikes(template.at("metadata"), job, findings);
        for (String key : List.of(Keys.GROUP_NAME, FALSE_GROUP_KEY)) {
            Field annotation = template.at("metadata").at("annotations").key(key);
            if (!annotation.in(job).isMissingNode()) {
                findings.warn(annotation, "does not choose a group: a job's pods always join the job's own");
            }
        }
    }

    private static void warnOfScheduler(Field field, JsonNode job, Settings settings, Findings findings) {
        String name = field.in(job).asText("");
        List<String> ours = settings.schedulerNames();
        if (!name.isEmpty() && !ours.contains(name)) {
            findings.warn(
                    field,
                    "%s is not this scheduler (%s), so gangs and queues may not be honoured%s"
                            .formatted(Words.quote(name), Words.list(ours), Names.didYouMean(name, ours)));
        }
    }
}
