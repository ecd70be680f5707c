package io.merapi.admission.core.pod;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.merapi.admission.core.config.AdmissionSettings;
import io.merapi.admission.core.review.AdmissionRequest;
import io.merapi.admission.core.review.AdmissionResponse;
import io.merapi.admission.core.review.FieldPath;
import io.merapi.admission.core.review.JsonPatchBuilder;
import io.merapi.admission.core.review.Operation;
import io.merapi.admission.core.review.ValidationResult;
import io.merapi.api.batch.Job;
import java.util.Set;

/** Hands a pod to this scheduler. The webhook's selectors decide which namespaces ask for that. It refuses nothing. */
public final class SchedulerNameDefaults {
    private static final FieldPath SCHEDULER = FieldPath.SPEC.at("schedulerName");
    private static final Set<String> DEFAULT_SCHEDULER_NAMES = Set.of("", "default-scheduler");

    /** A node's agents must not wait for a queue, and a vcjob has made its own choice. */
    private static final Set<String> EXEMPT_OWNERS =
            Set.of("apps/v1 DaemonSet", HasMetadata.getApiVersion(Job.class) + " Job");

    private SchedulerNameDefaults() {}

    public static AdmissionResponse apply(AdmissionRequest request, AdmissionSettings admissionSettings) {
        ObjectNode pod = request.object();
        var jsonPatchBuilder = new JsonPatchBuilder(pod);
        if (request.operation() == Operation.CREATE
                && DEFAULT_SCHEDULER_NAMES.contains(SCHEDULER.valueIn(pod).asText(""))
                && FieldPath.SPEC.at("nodeName").valueIn(pod).asText("").isEmpty()
                && FieldPath.METADATA
                        .valueIn(pod)
                        .path("ownerReferences")
                        .valueStream()
                        .noneMatch(owner -> EXEMPT_OWNERS.contains(owner.path("apiVersion")
                                        .asText() + " " + owner.path("kind").asText()))) {
            jsonPatchBuilder.set(SCHEDULER, admissionSettings.schedulerNames().getFirst());
        }
        return new AdmissionResponse(new ValidationResult(), jsonPatchBuilder.operations());
    }
}
