package io.merapi.admission.core.queue;

import com.fasterxml.jackson.databind.node.BooleanNode;
import io.merapi.admission.core.review.AdmissionRequest;
import io.merapi.admission.core.review.AdmissionResponse;
import io.merapi.admission.core.review.FieldPath;
import io.merapi.admission.core.review.JsonPatchBuilder;
import io.merapi.admission.core.review.SpecReader;
import io.merapi.admission.core.review.ValidationResult;
import io.merapi.api.scheduling.QueueSpec;

/** Defaults of a queue. They hold on update too, so that applying a manifest again changes nothing. */
public final class QueueDefaults {
    private QueueDefaults() {}

    public static AdmissionResponse apply(AdmissionRequest request) {
        var result = new ValidationResult();
        var jsonPatchBuilder = new JsonPatchBuilder(request.object());
        SpecReader.read(request.object(), QueueSpec.class).ifPresent(spec -> {
            FieldPath weight = FieldPath.SPEC.at("weight");
            if (spec.weight() == null) {
                jsonPatchBuilder.set(weight, 1);
            } else if (spec.weight() == 0) {
                jsonPatchBuilder.set(weight, 1);
                result.warn(weight, "0 is stored as 1, the least weight there is");
            }
            if (spec.reclaimable() == null) {
                jsonPatchBuilder.set(FieldPath.SPEC.at("reclaimable"), BooleanNode.TRUE);
            }
            HierarchyAnnotationRules.prependRoot(jsonPatchBuilder);
        });
        return new AdmissionResponse(result, jsonPatchBuilder.operations());
    }
}
