package io.merapi.admission.core.queuepolicy;

import static io.merapi.admission.core.review.MessageText.quote;

import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.admission.core.config.AdmissionSettings;
import io.merapi.admission.core.job.JobSizeLimits;
import io.merapi.admission.core.review.AdmissionRequest;
import io.merapi.admission.core.review.FieldPath;
import io.merapi.admission.core.review.ValidationResult;
import io.merapi.api.batch.JobSpec;
import io.merapi.api.queuepolicy.EffectivePolicy;
import io.merapi.api.queuepolicy.PolicyRules;
import java.util.List;
import java.util.Optional;

/**
 * Refuses a vcjob that names another scheduler than this one, which is what enforces the policies. It applies in a
 * namespace that any policy selects, and to every job in a queue that has a policy. A template's nodeName needs no
 * rule, because the controller turns it into an affinity for this scheduler.
 */
final class SchedulerBypassRules {
    private static final FieldPath JOB_SCHEDULER = FieldPath.SPEC.at("schedulerName");

    private SchedulerBypassRules() {}

    static void check(
            WorkloadPolicyRules review,
            JobSpec spec,
            EffectivePolicy ofQueue,
            AdmissionSettings settings,
            ValidationResult result) {
        String cause = cause(review, ofQueue).orElse(null);
        if (cause == null) {
            return;
        }
        AdmissionRequest request = review.request();
        JsonNode job = request.object();
        for (int i = 0; i < spec.tasks().size(); i++) {
            FieldPath task = JobSizeLimits.TASKS.at(i);
            // The scheduler's name and the templates cannot change, but more replicas would be new pods.
            if (request.isUpdate()
                    && spec.tasks().get(i).replicas()
                            <= task.at("replicas").valueIn(request.oldObject()).asLong()) {
                continue;
            }
            FieldPath pod = task.at("template").at("spec");
            for (FieldPath field : List.of(JOB_SCHEDULER, pod.at("schedulerName"))) {
                String scheduler = field.valueIn(job).asText("");
                if (!scheduler.isEmpty() && !settings.schedulerNames().contains(scheduler)) {
                    result.deny(
                            field,
                            "the scheduler %s does not enforce queue policies, and %s; leave it out, or name %s"
                                    .formatted(
                                            quote(scheduler),
                                            cause,
                                            settings.schedulerNames().getFirst()));
                }
            }
        }
    }

    /** A policy that cannot be read may have been meant to select the namespace, so it counts as selecting all. */
    private static Optional<String> cause(WorkloadPolicyRules review, EffectivePolicy ofQueue) {
        for (PolicyRules policy : review.queues().policies()) {
            if (policy.selects(review.namespaceLabels())) {
                return Optional.of(policy.title() + " selects namespace "
                        + quote(review.request().namespace()));
            }
            if (!policy.faults().isEmpty()) {
                return Optional.of(policy.title() + " cannot be read, so it may select this namespace");
            }
        }
        return ofQueue.policies().stream().findFirst().map(policy -> policy.title() + " applies to the job's queue");
    }
}
