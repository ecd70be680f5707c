package io.merapi.e2e.cli;

import static io.merapi.e2e.harness.VcjobBuilder.vcjob;
import static io.merapi.e2e.harness.Workloads.queue;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import io.merapi.e2e.harness.VcjobBuilder;
import io.merapi.e2e.harness.Workloads;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** On a real API server, past use gives the only GPU to the queue with the lower weight, and the command line says why. */
@EndToEnd
class PastUseTest {
    private static VcjobBuilder gpuJob(String name, String queue) {
        return vcjob(name, 1).queue(queue).limit("nvidia.com/gpu", "1");
    }

    @Test
    void theQueueThatHasUsedLessGoesNext(Cluster cluster, @TempDir Path folder) throws IOException {
        var workloads = new Workloads(cluster);
        UserShell shell = UserShell.of(cluster, folder);
        cluster.addNodes(1, node -> node.cpu(8).resource("nvidia.com/gpu", 1));
        workloads.submit(queue("has-run", "weight: 3"), queue("has-waited", "weight: 1"), gpuJob("first", "has-run"));
        workloads.awaitPhase("first", "Running");

        workloads.submit(gpuJob("second", "has-run"), gpuJob("other", "has-waited"));
        workloads.awaitMessage("second", "queues that have used less for their weight go first");

        JsonNode places = shell.json("kubectl merapi queues").at("/fairShare/queues");
        assertThat(places)
                .filteredOn(entry -> entry.path("queue").asText().startsWith("has-")
                        && entry.path("resource").asText().equals("merapi.io/gpu"))
                .map(entry -> entry.path("queue").asText())
                .containsExactly("has-waited", "has-run");
        assertThat(shell.json("kubectl merapi why second --search-for 1s")
                        .at("/fairShare/queues/0/hours")
                        .asDouble())
                .isPositive();

        cluster.endPod("first-w-0", 0);
        workloads.awaitBound("other", 1);
    }
}
