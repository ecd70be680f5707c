package io.merapi.admission.core.podgroup;

import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.merapi.admission.core.queue.QueueChoice;
import io.merapi.admission.core.review.Answer;
import io.merapi.admission.core.review.Field;
import io.merapi.admission.core.review.Findings;
import io.merapi.admission.core.review.Patch;
import io.merapi.admission.core.review.Review;
import io.merapi.admission.core.review.Specs;
import io.merapi.api.batch.Job;
import io.merapi.api.scheduling.PodGroupSpec;
import java.util.Optional;

/** A group that names no queue gets its namespace's. */
public final class PodGroupDefaults {
    private PodGroupDefaults() {}

    public static Answer apply(Review review, Optional<String> namespaceQueue) {
        var findings = new Findings();
        var patch = new Patch(review.object());
        if (namespaceQueue.isPresent()
                && !belongsToJob(review.object())
                && Specs.read(review.object(), PodGroupSpec.class).isPresent()) {
            QueueChoice.applyDefault(review, namespaceQueue, patch, findings);
        }
        return new Answer(findings, patch.operations());
    }

    /** The job's queue was settled when the job was admitted, and its group must name the same. */
    private static boolean belongsToJob(JsonNode group) {
        return Field.METADATA
                .in(group)
                .path("ownerReferences")
                .valueStream()
                .anyMatch(owner -> owner.path("apiVersion").asText().equals(HasMetadata.getApiVersion(Job.class))
                        && owner.path("kind").asText().equals(HasMetadata.getKind(Job.class)));
    }
}
