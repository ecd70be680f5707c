package io.merapi.admission.core.podgroup;

import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.merapi.admission.core.queue.QueueReferenceRules;
import io.merapi.admission.core.review.AdmissionRequest;
import io.merapi.admission.core.review.AdmissionResponse;
import io.merapi.admission.core.review.FieldPath;
import io.merapi.admission.core.review.JsonPatchBuilder;
import io.merapi.admission.core.review.SpecReader;
import io.merapi.admission.core.review.ValidationResult;
import io.merapi.api.batch.Job;
import io.merapi.api.scheduling.PodGroupSpec;
import java.util.Optional;

/** Gives a PodGroup that names no queue the one in its annotation, or else that of its namespace. */
public final class PodGroupDefaults {
    private PodGroupDefaults() {}

    public static AdmissionResponse apply(AdmissionRequest request, Optional<String> namespaceQueue) {
        var result = new ValidationResult();
        var patch = new JsonPatchBuilder(request.object());
        if (QueueReferenceRules.defaultFor(request, namespaceQueue).isPresent()
                && !belongsToJob(request.object())
                && SpecReader.read(request.object(), PodGroupSpec.class).isPresent()) {
            QueueReferenceRules.applyDefault(request, namespaceQueue, patch, result);
        }
        return new AdmissionResponse(result, patch.operations());
    }

    /** A job's queue was defaulted when the job was created, and its PodGroup must keep the same one. */
    private static boolean belongsToJob(JsonNode group) {
        return FieldPath.METADATA
                .valueIn(group)
                .path("ownerReferences")
                .valueStream()
                .anyMatch(owner -> owner.path("apiVersion").asText().equals(HasMetadata.getApiVersion(Job.class))
                        && owner.path("kind").asText().equals(HasMetadata.getKind(Job.class)));
    }
}
