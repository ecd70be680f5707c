package io.merapi.admission.core.job;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.admission.core.config.AdmissionSettings;
import io.merapi.admission.core.review.AdmissionRequest;
import io.merapi.admission.core.review.ValidationResult;
import io.merapi.api.Json;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;

/** What is wrong with an object that makes jobs, and the jobs that it would make, which are judged as any job is. */
public record JobOwnerValidation(ValidationResult result, List<ChildJob> childJobs) {
    /** {@code toOwnerPath} respells a line that starts with a path in the job, for the reader of the object that makes it. */
    public record ChildJob(ObjectNode job, UnaryOperator<String> toOwnerPath) {
        public static ChildJob of(String name, JsonNode metadata, JsonNode spec, UnaryOperator<String> place) {
            ObjectNode job = Json.object();
            job.set(
                    "metadata",
                    (metadata instanceof ObjectNode fields ? fields.deepCopy() : Json.object()).put("name", name));
            job.set("spec", spec.isObject() ? spec : Json.object());
            return new ChildJob(job, place);
        }

        /** The job as it would reach validation. */
        public AdmissionRequest defaulted(
                AdmissionRequest ofParent, Optional<String> namespaceQueue, AdmissionSettings admissionSettings) {
            return ofParent.asCreateOf(
                    JobDefaults.defaultedNewJob(ofParent.asCreateOf(job), namespaceQueue, admissionSettings));
        }
    }
}
