package io.merapi.cli;

import static io.merapi.cli.GpuSnapshots.NVIDIA_CARD;
import static io.merapi.cli.GpuSnapshots.SHARED_CARD;
import static io.merapi.cli.GpuSnapshots.anyGpu;
import static io.merapi.cli.GpuSnapshots.deployment;
import static io.merapi.cli.GpuSnapshots.node;
import static io.merapi.cli.GpuSnapshots.template;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.api.Json;
import io.merapi.cli.jobs.JobDevices;
import io.merapi.cli.nodes.NodeSummary;
import io.merapi.cli.nodes.NodeTables;
import io.merapi.cli.objects.ClusterSnapshot;
import io.merapi.cli.output.ResourceUtilization;
import io.merapi.cli.output.Terminal;
import io.merapi.cli.queues.QueueSummary;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.io.Writer;
import org.junit.jupiter.api.Test;

/** What nodes, queues and jobs show of a cluster that offers GPUs in every form. */
class GpuViewsTest {
    private static final String MIG = node(
            "mig",
            "nvidia.com/gpu.product: NVIDIA-A100-SXM4-40GB, nvidia.com/mig-3g.20gb.memory: '19968', nvidia.com/mig-1g.5gb.memory: '4864'",
            "nvidia.com/mig-3g.20gb: 1, nvidia.com/mig-1g.5gb: 4");

    private static final String VGPU = node(
                    "vgpu", "", "volcano.sh/vgpu-number: 20, volcano.sh/vgpu-memory: 49152, volcano.sh/vgpu-cores: 200")
            .replace(
                    "labels: {}",
                    "annotations: {volcano.sh/node-vgpu-register: 'GPU-a,10,24576,NVIDIA-A10,true,hami-core:GPU-b,10,24576,NVIDIA-A10,true,hami-core:'}");

    private static final String DRA = node("dra", "", "") + """
            ---
            {apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: gpu.nvidia.com},
              spec: {selectors: [{cel: {expression: "device.driver == 'gpu.nvidia.com'"}}]}}
            ---
            {apiVersion: resource.k8s.io/v1, kind: ResourceSlice, metadata: {name: s}, spec: {driver: gpu.nvidia.com, nodeName: dra,
              pool: {name: dra, generation: 1, resourceSliceCount: 1}, devices: [
                {name: gpu-0, attributes: {type: {string: gpu}}}, {name: gpu-1, attributes: {type: {string: gpu}}}]}}
            ---
            {apiVersion: resource.k8s.io/v1, kind: ResourceClaim, metadata: {name: gpu},
              spec: {devices: {requests: [{name: r, exactly: {deviceClassName: gpu.nvidia.com, allocationMode: ExactCount, count: 1}}]}}}
            """;

    private static final String MANIFESTS = SHARED_CARD
            + NVIDIA_CARD
            + MIG
            + VGPU
            + DRA
            + deployment("large", anyGpu("40Gi"))
            + deployment("equal-part", template("amd.com/gpu: 1"))
            + deployment("whole", template("nvidia.com/gpu: 1"))
            + deployment("partition", template("nvidia.com/mig-3g.20gb: 1"))
            + deployment("virtual", template("volcano.sh/vgpu-number: 1, volcano.sh/vgpu-memory: 6144"))
            + deployment(
                    "claim",
                    template("")
                            .replace("containers:", "resourceClaims: [{name: g, resourceClaimName: gpu}], containers:"))
            + deployment("waiting", anyGpu("30Gi"));

    private static final ClusterSnapshot CLUSTER = GpuSnapshots.after(MANIFESTS);

    private static String nodes(boolean wide) {
        var out = new StringWriter();
        var terminal = new Terminal(
                InputStream.nullInputStream(), new PrintWriter(out), new PrintWriter(Writer.nullWriter()), false);
        new NodeTables(terminal, wide).print(NodeSummary.pools(CLUSTER));
        return out.toString().replaceAll(" +", " ").replaceAll("\\[[#.]+] ", "");
    }

    @Test
    void eachNodesGpusAreShownInCardsWithTheirKindFormAndBookedMemory() {
        assertThat(nodes(true).lines())
                .contains(
                        " big halo shared by 8 64Gi 0.75/1 48Gi/64Gi 2/8",
                        " small nvidia-8gb whole 8Gi 1/1 - -",
                        " vgpu vgpu vGPU, card 0 24Gi 0/1 0/24Gi 0/10",
                        " vgpu vgpu vGPU, card 1 24Gi 0.25/1 6Gi/24Gi 1/10",
                        " dra gpu.nvidia.com DRA - 1/2 - -",
                        " dra deviceclass/gpu.nvidia.com 1/2")
                .anyMatch(line -> line.endsWith("partition 3g.20gb 19.5Gi 0.43/0.43 - -"));
    }

    @Test
    void aGroupOfNodesSumsItsCards() {
        assertThat(nodes(false).lines()).contains(" - vgpu vGPU 24Gi 0.25/2 6Gi/48Gi 1/20");
    }

    @Test
    void theJsonOfANodeKeepsItsFirstFields() {
        JsonNode big = Json.MAPPER.valueToTree(NodeSummary.pools(CLUSTER).stream()
                .flatMap(pool -> pool.nodes().stream())
                .filter(node -> node.name().equals("big"))
                .findFirst()
                .orElseThrow());
        assertThat(big.path("gpuKinds").asText()).isEqualTo("halo");
        assertThat(big.at("/gauges/2"))
                .hasToString("{\"resource\":\"gpu\",\"used\":750,\"of\":1000,\"text\":\"0.75/1\"}");
        assertThat(big.at("/tenants/default/2").asLong()).isEqualTo(750);
        assertThat(big.at("/gpus/0/memory/used").asLong()).isEqualTo(48L << 30);
    }

    @Test
    void aQueueHasAllFormsInOneAccountAndItsDeviceClassesBesideIt() {
        QueueSummary queue = QueueSummary.allIn(CLUSTER, CLUSTER.scheduler()).getLast();
        assertThat(queue.gauges().getLast().text()).startsWith("3.43/");
        assertThat(queue.devices())
                .extracting(ResourceUtilization::resource, ResourceUtilization::text)
                .containsExactly(tuple("deviceclass/gpu.nvidia.com", "1/1"));
    }

    @Test
    void eachRunningJobHasItsPartAndAWaitingOneNone() {
        assertThat(JobDevices.descriptions(CLUSTER, CLUSTER.scheduler().usage()).values())
                .containsExactlyInAnyOrder("0.63 GPU", "0.13 GPU", "1 GPU", "0.43 GPU", "0.25 GPU", "1 GPU");
    }

    @Test
    void aSimulationReportsTheUtilisationOfTheCards() throws IOException {
        JsonNode result = CliRun.simulate(SHARED_CARD + NVIDIA_CARD + deployment("large", anyGpu("32Gi")), "-o=json")
                .json();
        assertThat(result.path("utilisation").path("merapi.io/gpu").asDouble()).isEqualTo(0.25);
    }
}
