package io.merapi.admission.core.queuepolicy;

import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.admission.core.review.AdmissionRequest;
import io.merapi.admission.core.review.AdmissionResponse;
import io.merapi.admission.core.review.FieldPath;
import io.merapi.admission.core.review.JsonPatchBuilder;
import io.merapi.admission.core.review.ValidationResult;
import io.merapi.api.Keys;
import io.merapi.api.WireValues;
import io.merapi.api.queuepolicy.NonPreemptable;
import java.time.Instant;

/**
 * Records when an update gave a QueuePolicy nonPreemptable: WithinShare, so that the runs which began before keep their
 * protections. An update that drops the record, as kubectl replace does, gets it back.
 */
public final class QueuePolicyDefaults {
    private static final FieldPath SINCE = FieldPath.ANNOTATIONS.key(Keys.WITHIN_SHARE_SINCE);

    private QueuePolicyDefaults() {}

    public static AdmissionResponse apply(AdmissionRequest request, Instant now) {
        var patch = JsonPatchBuilder.ofMetadata(request.object());
        if (request.isUpdate() && isWithinShare(request.object())) {
            JsonNode recorded = SINCE.valueIn(request.oldObject());
            if (!isWithinShare(request.oldObject())) {
                patch.set(SINCE, WireValues.formatTime(now));
            } else if (recorded.isTextual()) {
                patch.set(SINCE, recorded);
            }
        }
        return new AdmissionResponse(new ValidationResult(), patch.operations());
    }

    private static boolean isWithinShare(JsonNode policy) {
        return NonPreemptable.WITHIN_SHARE
                .wire()
                .equals(FieldPath.SPEC.at("nonPreemptable").valueIn(policy).asText());
    }
}
