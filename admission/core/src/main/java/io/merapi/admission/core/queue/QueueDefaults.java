package io.merapi.admission.core.queue;

import com.fasterxml.jackson.databind.node.BooleanNode;
import io.merapi.admission.core.review.AdmissionRequest;
import io.merapi.admission.core.review.AdmissionResponse;
import io.merapi.admission.core.review.FieldPath;
import io.merapi.admission.core.review.JsonPatchBuilder;
import io.merapi.admission.core.review.SpecReader;
import io.merapi.admission.core.review.ValidationResult;
import io.merapi.api.scheduling.QueueSpec;

/** Defaults a Queue. The defaults also apply on update, so that applying a manifest again changes nothing. */
public final class QueueDefaults {
    private QueueDefaults() {}

    public static AdmissionResponse apply(AdmissionRequest request) {
        var result = new ValidationResult();
        var patch = new JsonPatchBuilder(request.object());
        SpecReader.read(request.object(), QueueSpec.class).ifPresent(spec -> {
            FieldPath weight = FieldPath.SPEC.at("weight");
            if (spec.weight() == null) {
                patch.set(weight, 1);
            } else if (spec.weight() == 0) {
                patch.set(weight, 1);
                result.warn(weight, "0 is stored as 1, the least weight there is");
            }
            if (spec.reclaimable() == null) {
                patch.set(FieldPath.SPEC.at("reclaimable"), BooleanNode.TRUE);
            }
            HierarchyAnnotationRules.prependRoot(patch);
        });
        return new AdmissionResponse(result, patch.operations());
    }
}
