package io.merapi.e2e.differential;

import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.api.Json;
import java.util.Set;

/** What a pod shows of its scheduling. Whatever it lacks is empty. */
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

    /** Whether it is a refusal that has replaced the referee's. */
    boolean isUnschedulableAfter(FeasibleNodesRecorder.FeasibleNodes feasible) {
        return !isBound() && !TRANSIENT_REASONS.contains(reason) && !message.equals(feasible.message());
    }
}
