package io.merapi.admission.core.job;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.admission.core.config.AdmissionSettings;
import io.merapi.admission.core.review.AdmissionRequest;
import io.merapi.admission.core.review.FieldPath;
import io.merapi.admission.core.review.JsonPatchBuilder;
import io.merapi.admission.core.review.ValidationResult;
import io.merapi.api.Json;
import io.merapi.api.Keys;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;

/**
 * The result of validating a CronJob, JobFlow or JobTemplate itself, and the jobs that it would create, which are then
 * validated like any other job.
 */
public record JobOwnerValidationResult(ValidationResult result, List<ChildJob> childJobs) {
    /**
     * A job that the owner would create.
     *
     * @param toOwnerPath rewrites a message that starts with a field path in the job, so that it points into the owner
     */
    public record ChildJob(ObjectNode job, UnaryOperator<String> toOwnerPath) {
        public static ChildJob of(String name, JsonNode metadata, JsonNode spec, UnaryOperator<String> field) {
            ObjectNode job = Json.object();
            job.set(
                    "metadata",
                    (metadata instanceof ObjectNode fields ? fields.deepCopy() : Json.object()).put("name", name));
            job.set("spec", spec.isObject() ? spec : Json.object());
            return new ChildJob(job, field);
        }

        /** With the owner's annotation that names a queue, which the controller passes on to a job that has none. */
        public ChildJob withQueueChoiceOf(JsonNode owner) {
            FieldPath choice = FieldPath.ANNOTATIONS.key(Keys.QUEUE_CHOICE);
            if (!choice.valueIn(owner).isTextual() || !choice.valueIn(job).isMissingNode()) {
                return this;
            }
            var patch = new JsonPatchBuilder(job);
            patch.set(choice, choice.valueIn(owner));
            return new ChildJob(patch.patched(), toOwnerPath);
        }

        /** The request that the validating webhook would get for this job, after defaulting. */
        public AdmissionRequest defaulted(
                AdmissionRequest ownerRequest, Optional<String> namespaceQueue, AdmissionSettings settings) {
            return ownerRequest.asCreateOf(
                    JobDefaults.defaultedNewJob(ownerRequest.asCreateOf(job), namespaceQueue, settings));
        }
    }
}
