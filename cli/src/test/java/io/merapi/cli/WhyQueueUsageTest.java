package io.merapi.cli;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.api.Json;
import io.merapi.api.Keys;
import java.io.IOException;
import java.io.InputStream;
import org.junit.jupiter.api.Test;

/** why counts a pod in the queue that it is charged to. */
class WhyQueueUsageTest {
    @Test
    void aPodWhoseGroupIsGoneIsNamedAsUsingTheCapability() throws IOException {
        JsonNode snapshot;
        try (InputStream stored = requireNonNull(getClass().getResourceAsStream("snapshot-v1.json"))) {
            snapshot = Json.MAPPER.readTree(stored);
        }
        for (JsonNode item : snapshot.get("items")) {
            String name = item.at("/metadata/name").asText();
            if (item.get("kind").asText().equals("Queue") && name.equals("default")) {
                item.withObject("/spec/capability").put("cpu", "4");
            } else if (name.equals("first-worker-0")) {
                ((ObjectNode) item.get("metadata")).remove("ownerReferences");
                item.withObject("/metadata/annotations")
                        .put(Keys.BOUND_QUEUE, "default")
                        .put(Keys.BOUND_GROUP, "deleted");
            }
        }

        String answer = CliRun.of("kubectl-merapi", Json.bytes(snapshot), "why", "second", "--snapshot=-")
                .out();

        assertThat(answer).contains("QueueAtCapability").containsPattern("first-worker-0 +default +3");
    }
}
