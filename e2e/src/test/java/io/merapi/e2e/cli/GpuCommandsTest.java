package io.merapi.e2e.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import io.merapi.e2e.harness.Workloads;
import io.merapi.sandbox.InitialObjects;
import io.merapi.sandbox.config.ProjectPaths;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The command line on the homelab's GPUs, of which the largest is shared. */
@EndToEnd
class GpuCommandsTest {
    private final Cluster cluster;
    private final Workloads workloads;
    private final UserShell shell;

    GpuCommandsTest(Cluster cluster, @TempDir Path folder) throws IOException {
        this.cluster = cluster;
        this.workloads = new Workloads(cluster);
        this.shell = UserShell.of(cluster, folder);
        InitialObjects.homelab(ProjectPaths.current()).install(cluster.sandbox());
    }

    static String model(String name, String memory) {
        return """
                {apiVersion: apps/v1, kind: Deployment, metadata: {name: %s}, spec: {selector: {matchLabels: {app: %s}}, template: {
                  metadata: {labels: {app: %s}, annotations: {scheduling.volcano.sh/queue-name: inference}},
                  spec: {schedulerName: volcano, containers: [
                    {name: main, image: model, resources: {limits: {merapi.io/gpu: 1, merapi.io/gpu-memory: %s}}}]}}}}
                """.formatted(name, name, name, memory);
    }

    @Test
    void aPytorchJobGetsOneVendor() {
        shell.run("kubectl create vcjob ddp --image cuda --queue ml-training --replicas 2 --gpus 1 --plugin pytorch");
        workloads.awaitBound("ddp", 2);
        assertThat(workloads.boundPods("ddp"))
                .extracting(pod -> pod.getSpec().getNodeName())
                .containsExactlyInAnyOrder("drizzt", "khelben");
    }

    @Test
    void deploymentsShowTheirPartsOfACardAndWhyGivesTheCommandThatStartsAnother() {
        workloads.submit(model("large", "40Gi"));
        cluster.eventually(() -> assertThat(shell.run("kubectl merapi jobs"))
                .containsPattern("deployment/large +inference +Running .* 0\\.63\n"));
        assertThat(shell.json("kubectl merapi jobs").at("/allocated/0/resources"))
                .hasToString("{\"merapi.io/gpu\":\"625m\"}");
        assertThat(shell.run("kubectl merapi nodes -o wide"))
                .containsPattern("khelben +strix-halo +shared by 8 +64Gi +\\S+ 0\\.63/1 +\\S+ 40Gi/64Gi +1/8");

        workloads.submit(model("second", "30Gi"));
        cluster.eventually(() -> assertThat(shell.tryRun("kubectl merapi jobs").stdout())
                .containsPattern("deployment/second .* NotEnoughResources"));
        JsonNode why = shell.json("kubectl merapi why deployment/second --search-for=1m");
        assertThat(why.at("/holders/0/gpuMemory").asText()).isEqualTo("40Gi");
        assertThat(why.at("/suggestions/0/change").asText()).contains("at most 24Gi");
        shell.run(why.at("/suggestions/0/commands/0").asText());
        cluster.eventually(() -> assertThat(shell.run("kubectl merapi nodes")).contains("64Gi/64Gi"));
    }
}
