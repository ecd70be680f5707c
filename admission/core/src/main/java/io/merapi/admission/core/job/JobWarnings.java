package io.merapi.admission.core.job;

import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.admission.core.config.AdmissionSettings;
import io.merapi.admission.core.queue.QueueReferenceRules;
import io.merapi.admission.core.review.FieldPath;
import io.merapi.admission.core.review.MessageText;
import io.merapi.admission.core.review.ValidationResult;
import io.merapi.api.Keys;
import io.merapi.api.Names;
import io.merapi.api.batch.JobSpec;
import java.util.List;

/** Warns of a job that is valid but will probably not run as its author expects. */
final class JobWarnings {
    static final FieldPath TTL = FieldPath.SPEC.at("ttlSecondsAfterFinished");

    private static final String LOOKALIKE_GROUP_KEY = "scheduling.volcano.sh/group-name";

    private static final int MIN_TTL_SECONDS_FOR_ARGO = 10;

    private JobWarnings() {}

    static void check(JsonNode job, JobSpec spec, AdmissionSettings settings, ValidationResult result) {
        checkSchedulerName(FieldPath.SPEC.at("schedulerName"), job, settings, result);
        QueueReferenceRules.warnOfLookalikes(FieldPath.METADATA, job, result);

        if (spec.totalReplicas() == 0 && !spec.tasks().isEmpty()) {
            result.warn(JobSizeLimits.TASKS, "no task has replicas, so the job runs nothing until it is scaled up");
        }
        checkTtlUnderArgo(job, result);
        for (int i = 0; i < spec.tasks().size(); i++) {
            checkTemplate(JobSizeLimits.TASKS.at(i).at("template"), job, settings, result);
        }
    }

    static void checkTtlUnderArgo(JsonNode job, ValidationResult result) {
        if (TTL.valueIn(job).asLong(Long.MAX_VALUE) < MIN_TTL_SECONDS_FOR_ARGO
                && FieldPath.METADATA
                        .valueIn(job)
                        .path("ownerReferences")
                        .valueStream()
                        .anyMatch(owner -> owner.path("apiVersion").asText().startsWith("argoproj.io/"))) {
            result.warn(
                    TTL,
                    "Argo looks at the job every 5 s, and fails the step if it is gone; give it at least "
                            + MIN_TTL_SECONDS_FOR_ARGO);
        }
    }

    private static void checkTemplate(
            FieldPath template, JsonNode job, AdmissionSettings settings, ValidationResult result) {
        FieldPath pod = template.at("spec");
        checkSchedulerName(pod.at("schedulerName"), job, settings, result);
        if (pod.valueIn(job).isObject()
                && pod.at("restartPolicy").valueIn(job).asText("").isEmpty()) {
            result.warn(
                    pod.at("restartPolicy"),
                    "is not set and so is Always: these pods never finish; set Never or OnFailure if they should");
        }
        QueueReferenceRules.warnOfLookalikes(template.at("metadata"), job, result);
        for (String key : List.of(Keys.GROUP_NAME, LOOKALIKE_GROUP_KEY)) {
            FieldPath annotation = template.at("metadata").at("annotations").key(key);
            if (!annotation.valueIn(job).isMissingNode()) {
                result.warn(annotation, "does not choose a group: a job's pods always join the job's own");
            }
        }
    }

    private static void checkSchedulerName(
            FieldPath field, JsonNode job, AdmissionSettings settings, ValidationResult result) {
        String name = field.valueIn(job).asText("");
        List<String> ours = settings.schedulerNames();
        if (!name.isEmpty() && !ours.contains(name)) {
            result.warn(
                    field,
                    "%s is not this scheduler (%s), so gangs and queues may not be honoured%s"
                            .formatted(MessageText.quote(name), MessageText.list(ours), Names.didYouMean(name, ours)));
        }
    }
}
