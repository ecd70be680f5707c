package io.merapi.admission.core.job;

import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.admission.core.review.Field;
import io.merapi.admission.core.review.Findings;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Warnings about what the scheduler cannot honour in a pod, and so leaves waiting. Remove one when it can. */
final class PlacementAdvice {
    private final JsonNode job;
    private final Findings findings;

    PlacementAdvice(JsonNode job, Findings findings) {
        this.job = job;
        this.findings = findings;
    }

    void give(Field pod) {
        for (String kind : List.of("podAffinity", "podAntiAffinity")) {
            Field required = pod.at("affinity").at(kind).at("requiredDuringSchedulingIgnoredDuringExecution");
            if (!required.in(job).isEmpty()) {
                warn(required, "a required " + kind);
            }
        }
        items(pod.at("topologySpreadConstraints"))
                .map(spread -> spread.at("whenUnsatisfiable"))
                .filter(rule -> rule.in(job).asText().equals("DoNotSchedule"))
                .forEach(rule -> warn(rule, "DoNotSchedule"));
        if (!pod.at("resourceClaims").in(job).isEmpty()) {
            warn(pod.at("resourceClaims"), "a resource claim");
        }
        Stream.concat(items(pod.at("initContainers")), items(pod.at("containers")))
                .flatMap(container -> items(container.at("ports")))
                .forEach(port -> warnOfPort(pod, port));
    }

    private void warnOfPort(Field pod, Field port) {
        if (port.at("hostPort").in(job).asInt() > 0) {
            warn(port.at("hostPort"), "a host port");
        } else if (pod.at("hostNetwork").in(job).booleanValue()) {
            warn(port, "a port with hostNetwork, which makes it a host port,");
        }
    }

    private Stream<Field> items(Field list) {
        return IntStream.range(0, list.in(job).size()).mapToObj(list::at);
    }

    private void warn(Field field, String what) {
        findings.warn(field, what + " is not supported in this version, so the pods will wait as Unsupported");
    }
}
