package io.merapi.admission.core.podgroup;

import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.admission.core.queue.QueueReferenceRules;
import io.merapi.admission.core.queue.QueueSnapshot;
import io.merapi.admission.core.review.AdmissionRequest;
import io.merapi.admission.core.review.FieldPath;
import io.merapi.admission.core.review.SpecReader;
import io.merapi.admission.core.review.ValidationResult;
import io.merapi.admission.core.sharedrules.GangAnnotationWarnings;
import io.merapi.admission.core.sharedrules.NetworkTopologyRules;
import io.merapi.admission.core.sharedrules.ResourceListRules;
import io.merapi.api.scheduling.PodGroupSpec;
import java.util.Objects;

/** Validates a PodGroup on create and update. */
public final class PodGroupRules {
    private PodGroupRules() {}

    public static ValidationResult check(AdmissionRequest request, QueueSnapshot queues) {
        ValidationResult result = checkOwnFields(request.object());
        String queue = QueueReferenceRules.queueNameOf(request.object());
        if (request.isUpdate()) {
            result.dropPreexisting(checkOwnFields(request.oldObject()));
        }
        GangAnnotationWarnings.checkValues(request, result);
        // The queue is checked only when it is set, so that a group in a closed queue can still be resized.
        if (!request.isUpdate() || !queue.equals(QueueReferenceRules.queueNameOf(request.oldObject()))) {
            QueueReferenceRules.check(queue, queues, result);
        }
        return result;
    }

    private static ValidationResult checkOwnFields(JsonNode group) {
        var result = new ValidationResult();
        SpecReader.read(group, PodGroupSpec.class, result).ifPresent(spec -> {
            NetworkTopologyRules.check(FieldPath.SPEC, spec.networkTopology(), result);
            for (int i = 0; i < spec.subGroupPolicy().size(); i++) {
                NetworkTopologyRules.check(
                        FieldPath.SPEC.at("subGroupPolicy").at(i),
                        spec.subGroupPolicy().get(i).networkTopology(),
                        result);
            }
            checkMinimums(spec, result);
        });
        QueueReferenceRules.warnOfLookalikes(FieldPath.METADATA, group, result);
        return result;
    }

    private static void checkMinimums(PodGroupSpec spec, ValidationResult result) {
        FieldPath resources = FieldPath.SPEC.at("minResources");
        ResourceListRules.parse(resources, spec.minResources(), result).forEach((resource, value) -> {
            if (value.signum() < 0) {
                result.warn(
                        resources.key(resource),
                        ResourceListRules.format(resource, value) + " is negative, and reserves nothing");
            }
        });
        long taskMinimumSum = spec.minTaskMember().values().stream()
                .filter(Objects::nonNull)
                .mapToLong(count -> count)
                .sum();
        if (taskMinimumSum > spec.minMember()) {
            result.warn(
                    FieldPath.SPEC.at("minTaskMember"),
                    "is not enforced, because its sum of %d is more than spec.minMember, which is %d"
                            .formatted(taskMinimumSum, spec.minMember()));
        }
    }
}
