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

/**
 * Sets schedulerName on a new pod that has not chosen a scheduler. The webhook's selectors limit this to namespaces
 * that opt in. It never denies a pod.
 */
public final class SchedulerNameDefaults {
    private static final FieldPath SCHEDULER = FieldPath.SPEC.at("schedulerName");
    private static final Set<String> DEFAULT_SCHEDULER_NAMES = Set.of("", "default-scheduler");

    /** A DaemonSet's pods must not wait in a queue, and a vcjob has already chosen its scheduler. */
    private static final Set<String> EXEMPT_OWNERS =
            Set.of("apps/v1 DaemonSet", HasMetadata.getApiVersion(Job.class) + " Job");

    private SchedulerNameDefaults() {}

    public static AdmissionResponse apply(AdmissionRequest request, AdmissionSettings settings) {
        ObjectNode pod = request.object();
        var patch = new JsonPatchBuilder(pod);
        if (request.operation() == Operation.CREATE
                && DEFAULT_SCHEDULER_NAMES.contains(SCHEDULER.valueIn(pod).asText(""))
                && FieldPath.SPEC.at("nodeName").valueIn(pod).asText("").isEmpty()
                && FieldPath.METADATA
                        .valueIn(pod)
                        .path("ownerReferences")
                        .valueStream()
                        .noneMatch(owner -> EXEMPT_OWNERS.contains(owner.path("apiVersion")
                                        .asText() + " " + owner.path("kind").asText()))) {
            patch.set(SCHEDULER, settings.schedulerNames().getFirst());
        }
        return new AdmissionResponse(new ValidationResult(), patch.operations());
    }
}
