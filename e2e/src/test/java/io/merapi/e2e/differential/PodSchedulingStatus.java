package io.merapi.e2e.differential;

import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.api.Json;
import java.util.Set;

/** A pod's node, and the reason and message of its PodScheduled condition. Missing values are empty. */
record PodSchedulingStatus(String node, String reason, String message) {
    private static final Set<String> TRANSIENT_REASONS =
            Set.of("", "PodGroupNotFound", "NotEnoughTasks", "WaitingForClaims");

    static PodSchedulingStatus of(JsonNode pod) {
        JsonNode condition = pod.at("/status/conditions")
                .valueStream()
                .filter(each -> each.path("type").asText().equals("PodScheduled"))
                .findFirst()
                .orElseGet(Json::object);
        return new PodSchedulingStatus(
                pod.at("/spec/nodeName").asText(),
                condition.path("reason").asText(),
                condition.path("message").asText());
    }

    boolean isBound() {
        return !node.isEmpty();
    }

    /**
     * Whether the pod is unschedulable for a final reason, with a message that has replaced the one from
     * kube-scheduler.
     */
    boolean isUnschedulableAfter(FeasibleNodesRecorder.FeasibleNodes feasible) {
        return !isBound() && !TRANSIENT_REASONS.contains(reason) && !message.equals(feasible.message());
    }
}
