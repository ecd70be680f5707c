package io.merapi.admission.core.job;

import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.admission.core.review.FieldPath;
import io.merapi.admission.core.review.MessageText;
import io.merapi.admission.core.review.ValidationResult;
import io.merapi.admission.core.sharedrules.ResourceListRules;
import io.merapi.api.WireValues;
import io.merapi.api.batch.NumaPolicy;
import io.merapi.api.batch.Task;
import io.merapi.api.resources.Quantities;
import java.math.BigDecimal;
import java.util.List;

/** Validates a task's topologyPolicy. The kubelet pins CPUs only for containers that request whole CPUs. */
final class NumaRules {
    private NumaRules() {}

    static void check(FieldPath field, Task task, ValidationResult result) {
        String policy = WireValues.textOr(task.topologyPolicy(), NumaPolicy.NONE.wire());
        if (policy.equals(NumaPolicy.NONE.wire()) || task.template() == null) {
            return;
        }
        for (String kind : List.of("initContainers", "containers")) {
            JsonNode containers = task.template().path("spec").path(kind);
            for (int i = 0; i < containers.size(); i++) {
                JsonNode resources = containers.path(i).path("resources");
                boolean limitsOnly = resources.path("requests").isEmpty()
                        && !resources.path("limits").isEmpty();
                String list = limitsOnly ? "limits" : "requests";
                JsonNode cpu = resources.path(list).path(Quantities.CPU);
                if (!isWholeAndPositive(cpu.asText())) {
                    result.deny(
                            field.at("template")
                                    .at("spec")
                                    .at(kind)
                                    .at(i)
                                    .at("resources")
                                    .at(list)
                                    .key(Quantities.CPU),
                            "is %s; topologyPolicy %s needs a whole number of CPUs, 1 or more"
                                    .formatted(MessageText.describe(cpu), MessageText.quote(policy)));
                }
            }
        }
    }

    private static boolean isWholeAndPositive(String quantity) {
        try {
            BigDecimal cpus = Quantities.parse(quantity);
            return cpus.signum() > 0 && ResourceListRules.isWhole(cpus);
        } catch (IllegalArgumentException e) {
            return false;
        }
    }
}
