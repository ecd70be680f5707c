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

/** A group that names no queue gets its namespace's. */
public final class PodGroupDefaults {
    private PodGroupDefaults() {}

    public static AdmissionResponse apply(AdmissionRequest request, Optional<String> namespaceQueue) {
        var result = new ValidationResult();
        var jsonPatchBuilder = new JsonPatchBuilder(request.object());
        if (namespaceQueue.isPresent()
                && !belongsToJob(request.object())
                && SpecReader.read(request.object(), PodGroupSpec.class).isPresent()) {
            QueueReferenceRules.applyDefault(request, namespaceQueue, jsonPatchBuilder, result);
        }
        return new AdmissionResponse(result, jsonPatchBuilder.operations());
    }

    /** The job's queue was settled when the job was admitted, and its group must name the same. */
    private static boolean belongsToJob(JsonNode group) {
        return FieldPath.METADATA
                .valueIn(group)
                .path("ownerReferences")
                .valueStream()
                .anyMatch(owner -> owner.path("apiVersion").asText().equals(HasMetadata.getApiVersion(Job.class))
                        && owner.path("kind").asText().equals(HasMetadata.getKind(Job.class)));
    }
}
