package io.merapi.admission.core.job;

import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.admission.core.ResourceLists;
import io.merapi.admission.core.review.Field;
import io.merapi.admission.core.review.Findings;
import io.merapi.admission.core.review.Words;
import io.merapi.api.Quantities;
import io.merapi.api.Wire;
import io.merapi.api.batch.NumaPolicy;
import io.merapi.api.batch.Task;
import java.math.BigDecimal;
import java.util.List;

/** A NUMA policy pins CPUs, which the kubelet does only for containers that ask for whole ones. */
final class NumaRules {
    private NumaRules() {}

    static void check(Field field, Task task, Findings findings) {
        String policy = Wire.text(task.topologyPolicy(), NumaPolicy.NONE.wire());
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
                    findings.refuse(
                            field.at("template")
                                    .at("spec")
                                    .at(kind)
                                    .at(i)
                                    .at("resources")
                                    .at(list)
                                    .key(Quantities.CPU),
                            "is %s; topologyPolicy %s needs a whole number of CPUs, 1 or more"
                                    .formatted(Words.show(cpu), Words.quote(policy)));
                }
            }
        }
    }

    private static boolean isWholeAndPositive(String quantity) {
        try {
            BigDecimal cpus = Quantities.parse(quantity);
            return cpus.signum() > 0 && ResourceLists.isWhole(cpus);
        } catch (IllegalArgumentException e) {
            return false;
        }
    }
}
