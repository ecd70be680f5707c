package io.merapi.e2e.cli;

import static io.merapi.e2e.harness.NodeFixture.node;
import static io.merapi.e2e.harness.VcjobBuilder.vcjob;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.api.batch.Job;
import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import io.merapi.e2e.harness.Workloads;
import io.merapi.sandbox.InitialObjects;
import io.merapi.sandbox.config.ProjectPaths;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code simulate} predicts what the real services then do, and a snapshot gives the same answers as the cluster. */
@EndToEnd
class SimulatePredictionTest {
    private final Cluster cluster;
    private final Workloads workloads;
    private final UserShell shell;

    SimulatePredictionTest(Cluster cluster, @TempDir Path folder) throws IOException {
        this.cluster = cluster;
        this.workloads = new Workloads(cluster);
        this.shell = UserShell.of(cluster, folder);
    }

    @Test
    void theSandboxThenPlacesAndEvictsAsPredicted() throws IOException {
        cluster.useHomelabSchedulerConf();
        InitialObjects.homelab(ProjectPaths.current()).install(cluster.sandbox());
        shell.run("kubectl create -f $EXAMPLES/homelab/jobs/greedy-batch.yaml");
        workloads.awaitBound("greedy-batch", 4);
        String files = Stream.of("big-model", "serve", "on-arm", "on-x86", "both-amd")
                .map(job -> " -f $EXAMPLES/homelab/jobs/" + job + ".yaml")
                .collect(Collectors.joining());

        JsonNode prediction = shell.json("kubectl merapi simulate" + files);
        assertThat(cluster.list(Job.class)).as("after a simulation").hasSize(1);
        assertThat(prediction.path("evictions")).isNotEmpty();
        for (String file : files.substring(4).split(" -f ", -1)) {
            String job = shell.run("kubectl create -o jsonpath={.metadata.name} -f " + file);
            cluster.eventually(() -> assertThat(cluster.jobStatus(job).state().reason())
                    .isNotIn("Submitted", "Starting", "WaitingForEvictions"));
        }

        assertThat(prediction.path("jobs")).hasSize(6);
        for (JsonNode run : prediction.path("jobs")) {
            String job = run.path("name").asText().replace("vcjob/", "");
            List<String> nodes = run.path("nodes")
                    .propertyStream()
                    .flatMap(node -> Collections.nCopies(node.getValue().asInt(), node.getKey()).stream())
                    .toList();
            if (!job.equals("greedy-batch")) {
                cluster.eventually(
                        () -> assertThat(workloads.nodesOf(job)).as(job).containsExactlyInAnyOrderElementsOf(nodes));
                assertThat(cluster.jobStatus(job).state().reason())
                        .isIn(run.path("reason").asText(), "GangStarted");
            }
        }
        prediction
                .path("evictions")
                .forEach(eviction ->
                        eviction.path("pods").forEach(pod -> cluster.awaitEvent(pod.asText(), "Evict", "")));
    }

    @Test
    void aSnapshotHasNoSecretsAndAnswersAsTheClusterDoes() throws IOException {
        cluster.add(node("a"));
        workloads.submit(
                vcjob("first", 3)
                        .withPodSpec(
                                "{'initContainers': [{'name': 'i', 'image': 'i', 'args': ['SECRET'], 'env': [{'name': 'KEY', 'value': 'SECRET'}]}]}"));
        workloads.awaitBound("first", 3);
        workloads.submit(vcjob("second", 2));
        workloads.awaitReason("second", "NotEnoughResources");
        shell.run("kubectl merapi snapshot saved.json");
        assertThat(shell.run("cat saved.json")).contains("first-w-2").doesNotContain("SECRET");

        JsonNode live = shell.json("kubectl merapi why second --search-for=1m");
        String offline = "KUBECONFIG=/dev/null kubectl merapi %s -n " + cluster.namespace();
        JsonNode saved = shell.json(offline.formatted("why second --search-for=1m --snapshot saved.json"));
        assertThat(saved.at("/fairShare/queues/0/queue").asText()).isEqualTo("default");
        assertThat(withoutWhatTimeChanges(saved)).isEqualTo(withoutWhatTimeChanges(live));
        assertThat(shell.run(offline.formatted("simulate -f saved.json --duration 1h")))
                .containsPattern("vcjob/second +default +\\+(59|60)m")
                .contains("Utilisation over");
    }

    /** Time passes between the snapshot and the live answer, and the running job adds to the amounts used. */
    private static JsonNode withoutWhatTimeChanges(JsonNode answer) {
        ObjectNode copy = answer.deepCopy();
        copy.remove("time");
        copy.findParents("partUsed").forEach(entry -> ((ObjectNode) entry).remove(List.of("hours", "partUsed")));
        return copy;
    }
}
