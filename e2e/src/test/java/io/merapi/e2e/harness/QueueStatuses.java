package io.merapi.e2e.harness;

import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.Json;
import java.util.Map;

/** Writes the status of Queues in place of the services, and waits for it. */
public record QueueStatuses(Cluster cluster) {
    public void setState(String queue, String state) {
        patch(queue, Json.text(Map.of("state", state)));
    }

    /** Merges this JSON object into the queue's status. */
    public void patch(String queue, String status) {
        cluster.kubectl(
                        "patch",
                        "queue",
                        queue,
                        "--subresource=status",
                        "--type=merge",
                        "-p",
                        "{\"status\": " + status + "}")
                .orThrow();
    }

    public void awaitState(String queue, String state) {
        cluster.eventually(
                () -> assertThat(cluster.queue(queue).getStatus().state()).isEqualTo(state));
    }
}
