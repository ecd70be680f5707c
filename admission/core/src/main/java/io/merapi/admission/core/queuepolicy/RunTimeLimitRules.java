package io.merapi.admission.core.queuepolicy;

import static io.merapi.admission.core.review.MessageText.quote;

import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.admission.core.job.JobSizeLimits;
import io.merapi.admission.core.review.AdmissionRequest;
import io.merapi.admission.core.review.FieldPath;
import io.merapi.admission.core.review.ValidationResult;
import io.merapi.api.GoDurations;
import io.merapi.api.Keys;
import io.merapi.api.batch.JobSpec;
import io.merapi.api.queuepolicy.EffectivePolicy;
import java.time.Duration;
import java.util.Optional;

/**
 * Holds the times that a vcjob or a PodGroup states against its queue's runTime.max.
 *
 * @param entersQueue whether the object is new in its queue. Otherwise only a changed value is judged
 */
record RunTimeLimitRules(AdmissionRequest request, boolean entersQueue) {
    private static final FieldPath LIMIT = FieldPath.ANNOTATIONS.key(Keys.ACTIVE_DEADLINE);
    private static final FieldPath ESTIMATE_FIELD = FieldPath.SPEC.at("runningEstimate");
    private static final FieldPath ESTIMATE_ANNOTATION = FieldPath.ANNOTATIONS.key(Keys.RUNNING_ESTIMATE);

    void check(EffectivePolicy policy, ValidationResult result) {
        policy.maxRunTime().ifPresent(max -> {
            String allowed =
                    " is more than the " + GoDurations.format(max.value()) + " that " + max.title() + " lets a job run";
            // A job that began under a longer max may still lower its limit.
            boolean lowered = !entersQueue
                    && GoDurations.positive(LIMIT.valueIn(request.oldObject()).textValue())
                            .filter(old -> longerThan(old, LIMIT).isEmpty())
                            .isPresent();
            newAndLongerThan(max.value(), LIMIT)
                    .filter(_ -> !lowered)
                    .ifPresent(value -> result.deny(LIMIT, quote(value) + allowed));
            FieldPath estimate =
                    ESTIMATE_FIELD.valueIn(request.object()).asText("").isEmpty()
                            ? ESTIMATE_ANNOTATION
                            : ESTIMATE_FIELD;
            newAndLongerThan(max.value(), estimate)
                    .ifPresent(value -> result.warn(estimate, quote(value) + allowed + "; it will be ended then"));
        });
    }

    /** A run from before the limit is never ended, so any pods that it gained would have no limit either. */
    void checkGrowth(JobSpec spec, EffectivePolicy policy, ValidationResult result) {
        if (!request.isUpdate()) {
            return;
        }
        JsonNode status = request.oldObject().path("status");
        if (status.path("running").asInt() == 0
                || status.path("controlledResources").has(Keys.RUN_TIME)) {
            return;
        }
        policy.maxRunTime().ifPresent(max -> {
            for (int i = 0; i < spec.tasks().size(); i++) {
                FieldPath replicas = JobSizeLimits.TASKS.at(i).at("replicas");
                if (spec.tasks().get(i).replicas()
                        > replicas.valueIn(request.oldObject()).asLong()) {
                    result.deny(
                            replicas,
                            "may not grow, because the job began before the time limit of " + max.title()
                                    + " and runs without one; suspend it, raise the replicas and resume it");
                }
            }
        });
    }

    private Optional<String> newAndLongerThan(Duration most, FieldPath field) {
        return entersQueue || request.changes(field) ? longerThan(most, field) : Optional.empty();
    }

    private Optional<String> longerThan(Duration most, FieldPath field) {
        String value = field.valueIn(request.object()).textValue();
        return GoDurations.positive(value)
                .filter(time -> time.compareTo(most) > 0)
                .map(_ -> value);
    }
}
