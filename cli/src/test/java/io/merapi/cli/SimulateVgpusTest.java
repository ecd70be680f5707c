package io.merapi.cli;

import static io.merapi.cli.CliRun.simulate;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import org.junit.jupiter.api.Test;

/** simulate and why on nodes that register vGPU cards. */
class SimulateVgpusTest {
    private static final String TWO_CARDS_OF_24_GB = """
            ---
            apiVersion: v1
            kind: Node
            metadata:
              name: gpu-1
              uid: gpu-1
              annotations:
                volcano.sh/node-vgpu-register: "GPU-a,10,24576,NVIDIA-NVIDIA A10,true,hami-core:GPU-b,10,24576,NVIDIA-NVIDIA A10,true,hami-core:"
            status:
              allocatable: {pods: '110', volcano.sh/vgpu-number: '20', volcano.sh/vgpu-memory: '49152', volcano.sh/vgpu-cores: '200'}
            """;

    private static String job(String name, int pods, String limit) {
        return """
                ---
                apiVersion: batch.volcano.sh/v1alpha1
                kind: Job
                metadata: {name: %s}
                spec: {runningEstimate: 1h, tasks: [{name: w, replicas: %d, template: {spec: {restartPolicy: Never,
                  containers: [{name: c, image: c, resources: {limits: {volcano.sh/vgpu-number: 1, %s}}}]}}}]}
                """.formatted(name, pods, limit);
    }

    @Test
    void theThirdJobOf16GbWaitsForACard() throws IOException {
        String memory = "volcano.sh/vgpu-memory: 16384";
        String cluster = TWO_CARDS_OF_24_GB + job("a", 1, memory) + job("b", 1, memory) + job("c", 1, memory);

        assertThat(simulate(cluster, "-o=json").json().get("jobs"))
                .extracting(job -> job.path("start").asLong() / 3_600)
                .containsExactly(0L, 0L, 1L);
    }

    private static String pod(String name, String annotations, String node) {
        return """
                ---
                {apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {name: %1$s, namespace: default, uid: g-%1$s},
                 spec: {minMember: 1, queue: default}, status: {phase: Inqueue}}
                ---
                {apiVersion: v1, kind: Pod,
                 metadata: {name: %1$s, namespace: default, uid: %1$s, annotations: {scheduling.k8s.io/group-name: %1$s, %2$s}},
                 spec: {schedulerName: volcano, nodeName: '%3$s',
                   containers: [{name: c, resources: {limits: {volcano.sh/vgpu-number: '1', volcano.sh/vgpu-memory: '16384'}}}]},
                 status: {phase: %4$s}}
                """.formatted(name, annotations, node, node.isEmpty() ? "Pending" : "Running");
    }

    @Test
    void whyReadsTheLedgersInASnapshot() {
        String snapshot = """
                {apiVersion: cli.merapi.io/v1, kind: Snapshot, takenAt: '2026-01-01T00:00:00Z', schedulerNames: [volcano],
                 schedulerConf: '{actions: "enqueue, allocate", tiers: [{plugins: [{name: gang}, {name: predicates}]}]}'}
                ---
                {apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: default, uid: q}, spec: {}, status: {state: Open}}
                """
                + TWO_CARDS_OF_24_GB
                + pod("a", "volcano.sh/vgpu-ids-new: 'GPU-a,NVIDIA,16384,0:'", "gpu-1")
                + pod("b", "volcano.sh/vgpu-ids-new: 'GPU-b,NVIDIA,16384,0:'", "gpu-1")
                + pod("c", "", "");

        CliRun why = CliRun.of("kubectl-merapi", snapshot.getBytes(UTF_8), "why", "pod/c", "--snapshot=-");

        assertThat(why.out())
                .contains("needs 16384 volcano.sh/vgpu-memory on one card", "fits with 1 more node like gpu-1");
    }

    @Test
    void aGangThatAsksForPercentagesStartsOnOneNode() throws IOException {
        String cluster = TWO_CARDS_OF_24_GB + job("gang", 8, "volcano.sh/vgpu-memory-percentage: 25");

        JsonNode outcome = simulate(cluster, "-o=json").json().at("/jobs/0");

        assertThat(outcome.path("nodes")).hasToString("{\"gpu-1\":8}");
        assertThat(outcome.path("start").asLong()).isLessThan(60);
        assertThat(outcome.path("end").asLong()).isBetween(3_600L, 3_660L);
    }
}
