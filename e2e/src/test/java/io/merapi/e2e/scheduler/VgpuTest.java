package io.merapi.e2e.scheduler;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import io.merapi.e2e.harness.NodeFixture;
import io.merapi.e2e.harness.ServiceProbe;
import io.merapi.e2e.harness.Workloads;
import io.merapi.sandbox.config.Component;
import io.merapi.scheduler.config.SchedulerConfig;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Volcano's vGPU contract on a real API server, with the sandbox's stand-in for the device plugin. */
@EndToEnd
class VgpuTest {
    private static final String LEDGER = "volcano.sh/vgpu-ids-new";

    private final Cluster cluster;
    private final Workloads workloads;

    VgpuTest(Cluster cluster) {
        this.cluster = cluster;
        this.workloads = new Workloads(cluster);
    }

    /** Adds a node with two cards of 24 GB, whose resources start with the prefix. */
    private void addNode(String prefix) {
        cluster.add(
                NodeFixture.node("gpu")
                        .resource(prefix + "number", 20)
                        .resource(prefix + "memory", 49152)
                        .resource(prefix + "cores", 200)
                        .annotation(
                                "volcano.sh/node-vgpu-register",
                                "GPU-a,10,24576,NVIDIA-NVIDIA A10,true,hami-core:GPU-b,10,24576,NVIDIA-NVIDIA A10,true,hami-core:"));
    }

    private static String pod(String name, String prefix, int memory) {
        return """
                {apiVersion: v1, kind: Pod, metadata: {name: %1$s}, spec: {schedulerName: volcano, containers: [
                  {name: proxy, image: i}, {name: c, image: i, resources: {limits: {%2$snumber: 1, %2$smemory: %3$d}}}]}}""".formatted(name, prefix, memory);
    }

    private static String annotation(Pod pod, String key) {
        return pod.getMetadata().getAnnotations().get(key);
    }

    private void awaitRunningOnTheirOwnCards(int pods) {
        cluster.eventually(() -> assertThat(cluster.runningPods()).hasSize(pods));
        assertThat(cluster.runningPods())
                .allSatisfy(pod ->
                        assertThat(annotation(pod, LEDGER)).endsWith(annotation(pod, "sandbox.merapi.io/vgpus")));
    }

    @Test
    void twoOfThreePodsOf16GbRunOnTwoCardsOf24GbAndABurstFillsTheRest() {
        String prefix = "volcano.sh/vgpu-";
        addNode(prefix);
        workloads.submit(pod("a", prefix, 16384), pod("b", prefix, 16384), pod("c", prefix, 16384));

        awaitRunningOnTheirOwnCards(2);
        assertThat(cluster.runningPods())
                .extracting(pod -> annotation(pod, LEDGER))
                .containsExactlyInAnyOrder(";GPU-a,NVIDIA,16384,0:", ";GPU-b,NVIDIA,16384,0:");
        cluster.eventually(() -> assertThat(cluster.pods())
                .flatExtracting(pod -> pod.getStatus().getConditions())
                .anyMatch(condition -> String.valueOf(condition.getMessage())
                        .contains("needs 16384 volcano.sh/vgpu-memory on one card")));
        String running = cluster.runningPods().getFirst().getMetadata().getName();
        for (String edit : List.of(
                LEDGER + "-", "volcano.sh/devices-to-allocate=GPU-a,NVIDIA,1,0:", "volcano.sh/bind-phase=allocating")) {
            assertThat(cluster.kubectl("annotate", "--overwrite", "pod", running, edit)
                            .stderr())
                    .contains("vGPU cards cannot be changed");
        }

        workloads.submit(IntStream.range(0, 12)
                .mapToObj(index -> pod("burst-" + index, prefix, 1000 + index))
                .toArray());

        awaitRunningOnTheirOwnCards(14);
        ServiceProbe scheduler = cluster.service(Component.SCHEDULER);
        cluster.eventually(() -> assertThat(scheduler.metric("volcano_vgpu_device_shared_number", "NodeName=\"gpu\""))
                .isEqualTo(14));
        assertThat(scheduler.metric("volcano_vgpu_device_memory_limit", "devID=\"GPU-a\""))
                .isEqualTo(24576);
        assertThat(scheduler.metric("volcano_vgpu_device_memory_allocation_for_a_certain_pod", "podName=\"burst-3\""))
                .isEqualTo(1003);
    }

    @Test
    void onlyWhoeverMayBindPodsCanMarkOneAsWaitingForCards() {
        cluster.kubectl("create", "role", "pods", "--verb=create,get,patch", "--resource=pods")
                .orThrow();
        cluster.kubectl("create", "rolebinding", "pods", "--role=pods", "--user=tenant")
                .orThrow();
        String plain = "{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {containers: [{name: c, image: i}]}}";
        String marked = plain.replace("name: p", "name: marked, annotations: {volcano.sh/bind-phase: allocating}");
        String cards = "volcano.sh/devices-to-allocate=GPU-a,NVIDIA,1,0:";
        String[] createAsTenant = {"create", "--as=tenant", "--validate=false", "-f", "-"};

        cluster.eventually(() -> cluster.kubectlWithInput(plain, createAsTenant).orThrow());

        assertThat(cluster.kubectlWithInput(marked, createAsTenant).stderr()).contains("only a scheduler may");
        assertThat(cluster.kubectl("annotate", "--as=tenant", "pod", "p", cards).stderr())
                .contains("only a scheduler may");
        cluster.kubectl("annotate", "pod", "p", cards).orThrow();
        cluster.kubectl("label", "--as=tenant", "pod", "p", "other=edit").orThrow();
    }

    @Test
    void theConfigMapRenamesTheResourcesAndTheNodeLockIsTakenAndReleased() {
        cluster.setSchedulerConf(
                SchedulerConfig.BUILT_IN + "  - {name: deviceshare, arguments: {deviceshare.NodeLockEnable: true}}\n");
        String configMap =
                "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: volcano-vgpu-device-config, namespace: kube-system}, data: {device-config.yaml: '%s'}}";
        cluster.client()
                .resource(
                        configMap.formatted(
                                "nvidia: {resourceCountName: x.io/number, resourceMemoryName: x.io/memory, resourceCoreName: x.io/cores}"))
                .inNamespace("kube-system")
                .serverSideApply();
        try {
            cluster.eventually(
                    () -> assertThat(cluster.service(Component.SCHEDULER).log()).contains("x.io/number"));
            addNode("x.io/");
            workloads.submit(pod("a", "x.io/", 1), pod("b", "x.io/", 2));

            awaitRunningOnTheirOwnCards(2);
            cluster.eventually(() -> assertThat(
                            cluster.get(Node.class, "gpu").getMetadata().getAnnotations())
                    .containsKey("merapi.io/vgpu-node-lock")
                    .doesNotContainKey("hamivgpu"));
        } finally {
            cluster.client()
                    .resource(configMap.formatted(""))
                    .inNamespace("kube-system")
                    .serverSideApply();
        }
    }
}
