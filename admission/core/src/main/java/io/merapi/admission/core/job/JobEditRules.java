package io.merapi.admission.core.job;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.admission.core.review.AdmissionRequest;
import io.merapi.admission.core.review.MessageText;
import io.merapi.admission.core.review.SpecReader;
import io.merapi.admission.core.review.ValidationResult;
import io.merapi.api.Keys;
import io.merapi.api.batch.JobProgress;
import io.merapi.api.batch.JobSpec;
import io.merapi.api.batch.SchedulingFields;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;

/** Validates an edit of the {@link SchedulingFields} of a job that has never run. */
public final class JobEditRules {
    private JobEditRules() {}

    /** The label selector of the pods that {@link #check} needs. */
    public static String podSelector(AdmissionRequest request) {
        return Keys.JOB_NAME + "=" + request.name();
    }

    /**
     * Validates any request for a job by these rules. An edit of its queue, resources or placement must also pass them
     * as a new job.
     *
     * @param boundPods the pods with the job's label that have a node, as of now. Empty if they cannot be listed
     */
    public static ValidationResult check(
            AdmissionRequest request,
            Function<AdmissionRequest, ValidationResult> rules,
            Supplier<Optional<List<JsonNode>>> boundPods) {
        ValidationResult result = rules.apply(request);
        if (isEdit(request)) {
            checkNoPodIsBound(request, boundPods.get(), result);
            result.merge(rules.apply(request.asCreateOf(asSubmitted(request.object()))), UnaryOperator.identity());
        }
        return result;
    }

    private static boolean isEdit(AdmissionRequest request) {
        return request.isUpdate()
                && JobSizeLimits.isWithinLimits(request, new ValidationResult())
                && !JobProgress.hasStarted(request.oldObject())
                && !revision(request.object()).equals(revision(request.oldObject()));
    }

    private static Optional<String> revision(ObjectNode job) {
        return SpecReader.read(job, JobSpec.class).map(SchedulingFields::revision);
    }

    /** The job's status lags behind its pods, and does not show one that pulls its image or runs an init container. */
    private static void checkNoPodIsBound(
            AdmissionRequest request, Optional<List<JsonNode>> pods, ValidationResult result) {
        if (pods.isEmpty()) {
            result.deny("the job's pods could not be listed, to see whether it has started; try again");
            return;
        }
        JsonNode uid = request.oldObject().at("/metadata/uid");
        pods.get().stream()
                .map(pod -> pod.path("metadata"))
                .filter(pod -> !pod.hasNonNull("deletionTimestamp"))
                .filter(pod -> pod.path("ownerReferences")
                        .valueStream()
                        .anyMatch(owner -> owner.path("uid").equals(uid)))
                .findFirst()
                .ifPresent(pod -> result.deny("the job has started: its pod "
                        + MessageText.quote(pod.path("name").asText())
                        + " has a node, so its queue, resources and placement cannot change"));
    }

    /** Without the names that the controller gave to the job's claims, which a new job must not have. */
    private static ObjectNode asSubmitted(ObjectNode job) {
        ObjectNode copy = job.deepCopy();
        ImmutableFieldRules.removeGeneratedClaimNames(copy.path("spec"));
        return copy;
    }
}
