package io.merapi.e2e.scheduler;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.merapi.api.gpu.GpuKind;
import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import io.merapi.sandbox.InitialObjects;
import io.merapi.sandbox.config.Component;
import io.merapi.sandbox.config.ProjectPaths;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/**
 * Deployments, batch Jobs and bare pods that ask for merapi.io/gpu, on the hardware of examples/homelab. The real
 * kube-controller-manager creates their pods.
 */
@EndToEnd
class AnyPodGpuTest {
    private final Cluster cluster;

    AnyPodGpuTest(Cluster cluster) {
        this.cluster = cluster;
    }

    @BeforeEach
    void installHomelab() {
        cluster.useHomelabSchedulerConf();
        InitialObjects.homelab(ProjectPaths.current()).install(cluster.sandbox());
        cluster.eventually(() -> assertThat(cluster.list(GpuKind.class))
                .hasSize(4)
                .allMatch(kind -> kind.getStatus().gpus() == 1));
    }

    /** The inside of a pod, or of a pod template, as a YAML flow mapping. */
    private static String pod(String app, String memory, String restartPolicy) {
        return """
                metadata: {name: %1$s, labels: {app: %1$s}, annotations: {scheduling.volcano.sh/queue-name: inference,
                  merapi.io/image.amd: rocm, merapi.io/image.nvidia: cuda, merapi.io/image.intel: xpu}},
                spec: {schedulerName: volcano, restartPolicy: %3$s, containers: [{name: main, image: any,
                  resources: {limits: {merapi.io/gpu: 1, merapi.io/gpu-memory: %2$s}}}]}
                """.formatted(app, memory, restartPolicy);
    }

    private static String barePod(String name, String memory) {
        return "---\n{apiVersion: v1, kind: Pod, " + pod(name, memory, "Never") + "}";
    }

    private void createDeployment(String name, String memory) {
        cluster.apply("""
                ---
                {apiVersion: apps/v1, kind: Deployment, metadata: {name: %1$s},
                 spec: {selector: {matchLabels: {app: %1$s}}, template: {%2$s}}}
                """.formatted(name, pod(name, memory, "Always")));
    }

    private void createBatchJob(String name, int pods, String memory) {
        cluster.apply("""
                ---
                {apiVersion: batch/v1, kind: Job, metadata: {name: %s}, spec: {parallelism: %d, template: {%s}}}
                """.formatted(name, pods, pod(name, memory, "Never")));
    }

    private List<Pod> podsOf(String app) {
        return cluster.client().pods().withLabel("app", app).list().getItems();
    }

    private void awaitOn(String app, String... nodes) {
        cluster.eventually(() -> assertThat(podsOf(app))
                .extracting(pod -> pod.getSpec().getNodeName())
                .containsExactlyInAnyOrder(nodes));
    }

    @Test
    void aDeploymentGetsTheSmallestKindAndABatchJobOneVendorWithRoomForAllItsPods() {
        createDeployment("chat", "6Gi");
        createBatchJob("sweep", 3, "10Gi");

        awaitOn("chat", "elminster");
        PodSpec chat = podsOf("chat").getFirst().getSpec();
        assertThat(chat.getRuntimeClassName()).isEqualTo("nvidia");
        assertThat(chat.getContainers().getFirst().getImage()).isEqualTo("cuda");
        assertThat(chat.getContainers().getFirst().getResources().getRequests()).containsOnlyKeys("nvidia.com/gpu");
        awaitOn("sweep", "drizzt", "khelben", "khelben");
        assertThat(cluster.client()
                        .leases()
                        .inNamespace("merapi-system")
                        .withName("merapi-admission")
                        .require()
                        .getMetadata()
                        .getAnnotations()
                        .values())
                .anyMatch(agreement -> agreement.endsWith(" amd"));
        assertThat(cluster.tryApply(barePod("huge", "80Gi")).stderr())
                .contains("gpupod.merapi.io", "the largest is strix-halo with 64Gi");
    }

    @Test
    void whenAnotherKindComesFreeADeploymentsPodIsReplacedAndABatchJobsPodWaits() {
        cluster.apply(barePod("halo", "64Gi") + "\n" + barePod("arc", "16Gi") + "\n" + barePod("radeon", "12Gi"));
        awaitOn("radeon", "drizzt");
        createBatchJob("sweep", 1, "12Gi");
        cluster.eventually(() -> assertThat(podsOf("sweep")
                        .getFirst()
                        .getStatus()
                        .getConditions()
                        .getFirst()
                        .getMessage())
                .contains("the kind of GPU (strix-halo) was fixed when the pod was created"));
        createDeployment("chat", "12Gi");
        cluster.eventually(() -> assertThat(podsOf("chat")
                        .getFirst()
                        .getStatus()
                        .getConditions()
                        .getFirst()
                        .getMessage())
                .contains("no other choice among its kinds of GPU"));
        String first = podsOf("chat").getFirst().getMetadata().getName();
        Pod sweep = podsOf("sweep").getFirst();

        cluster.endPod("radeon", 0);

        awaitOn("chat", "drizzt");
        cluster.awaitEvent(first, "Replaced", "its replacement is to get rdna2-680m");
        assertThat(cluster.pod(sweep.getMetadata().getName()).getSpec()).isEqualTo(sweep.getSpec());
    }

    @Test
    void onlyPodsThatNameTheSchedulerAndAskForAnyGpuDependOnAdmission() {
        cluster.client()
                .namespaces()
                .withName(cluster.namespace())
                .edit(namespace -> namespace
                        .edit()
                        .editMetadata()
                        .addToLabels("merapi.io/route-pods", "true")
                        .endMetadata()
                        .build());
        String unnamed = barePod("routed", "6Gi").replace("schedulerName: volcano, ", "");
        cluster.eventually(
                () -> assertThat(cluster.dryRun(unnamed, "--output=yaml").stdout())
                        .contains("schedulerName: volcano", "merapi.io/gpu-kind: rtx-2070"));

        cluster.kill(Component.ADMISSION);

        assertThat(cluster.tryApply(barePod("asks", "6Gi")).stderr()).contains("gpupod.merapi.io");
        cluster.apply(barePod("other", "6Gi").replace("schedulerName: volcano", "schedulerName: other"));
        cluster.apply(
                barePod("vendor", "6Gi").replace("merapi.io/gpu: 1, merapi.io/gpu-memory: 6Gi", "amd.com/gpu: 1"));
        cluster.kubectl("run", "plain", "--image=any", "--overrides={\"spec\": {\"schedulerName\": \"volcano\"}}")
                .orThrow();
        assertThat(cluster.pods()).hasSize(3);
        cluster.start(Component.ADMISSION);
    }
}
