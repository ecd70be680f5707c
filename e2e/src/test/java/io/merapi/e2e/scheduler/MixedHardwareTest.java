package io.merapi.e2e.scheduler;

import static io.merapi.e2e.harness.VcjobBuilder.vcjob;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.Quantity;
import io.merapi.api.Keys;
import io.merapi.api.gpu.GpuKind;
import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import io.merapi.e2e.harness.VcjobBuilder;
import io.merapi.e2e.harness.Workloads;
import io.merapi.sandbox.InitialObjects;
import io.merapi.sandbox.config.Component;
import io.merapi.sandbox.config.ProjectPaths;
import io.merapi.sandbox.host.CommandResult;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Scheduling across GPU vendors and CPU architectures, with the nodes, GpuKinds, queues and configuration of
 * examples/homelab.
 */
@EndToEnd
class MixedHardwareTest {
    private static final List<String> QUEUES = List.of("ml-training", "inference", "batch-jobs");
    private static final List<String> VENDORS =
            List.of("amd.com/gpu", "amd.com/gpu", "nvidia.com/gpu", "gpu.intel.com/i915");
    private static final List<String> GPU_NODES = List.of("elminster", "drizzt", "danilo", "khelben");

    private final Cluster cluster;
    private final Workloads workloads;

    MixedHardwareTest(Cluster cluster) {
        this.cluster = cluster;
        this.workloads = new Workloads(cluster);
    }

    @BeforeEach
    void installHomelab() {
        cluster.useHomelabSchedulerConf();
        InitialObjects.homelab(ProjectPaths.current()).install(cluster.sandbox());
        cluster.eventually(() -> assertThat(cluster.list(GpuKind.class))
                .hasSize(4)
                .allMatch(kind -> kind.getStatus().gpus() == 1));
    }

    /** Gives khelben AMD's own device plugin, which offers the GPU once, and leaves its kind as it is. */
    private void stopSharingTheLargeGpu() {
        offerOnKhelben(1, "94Gi");
        cluster.eventually(() -> assertThat(
                        cluster.get(GpuKind.class, "strix-halo").getStatus().sharedBy())
                .isNull());
    }

    private void offerOnKhelben(int replicas, String memory) {
        String amounts = "{\"amd.com/gpu\": \"%d\", \"memory\": \"%s\"}".formatted(replicas, memory);
        cluster.kubectl(
                        "patch",
                        "node",
                        "khelben",
                        "--subresource=status",
                        "--type=merge",
                        "--patch={\"status\": {\"capacity\": %1$s, \"allocatable\": %1$s}}".formatted(amounts))
                .orThrow();
    }

    private void reportOnKhelben(String vram, String nodeMemory) {
        offerOnKhelben(8, nodeMemory);
        cluster.kubectl("label", "--overwrite", "node", "khelben", "amd.com/gpu.vram=" + vram)
                .orThrow();
        cluster.eventually(() -> assertThat(
                        cluster.get(GpuKind.class, "strix-halo").getStatus().memory())
                .isEqualTo(vram + "i"));
    }

    private static VcjobBuilder anyGpu(String name, int replicas, String memory) {
        return vcjob(name, replicas)
                .queue("ml-training")
                .limit(Keys.ANY_GPU, "1")
                .limit(Keys.GPU_MEMORY, memory)
                .podAnnotation(Keys.GPU_IMAGE + "amd", "rocm")
                .podAnnotation(Keys.GPU_IMAGE + "nvidia", "cuda")
                .podAnnotation(Keys.GPU_IMAGE + "intel", "xpu");
    }

    private void submitFourGpuJobs(String queue, String prefix, boolean byVendor) {
        workloads.submit(IntStream.range(0, 4)
                .mapToObj(index -> (byVendor
                                ? vcjob(prefix + index, 1).limit(VENDORS.get(index), "1")
                                : anyGpu(prefix + index, 1, "6Gi"))
                        .limit("cpu", "4")
                        .queue(queue))
                .toArray());
    }

    private List<Long> gpusByQueue() {
        List<Pod> running = cluster.pods().stream()
                .filter(pod -> "Running".equals(pod.getStatus().getPhase()) && !pod.isMarkedForDeletion())
                .toList();
        return QUEUES.stream()
                .map(queue -> running.stream()
                        .filter(pod ->
                                queue.equals(pod.getMetadata().getLabels().get(Keys.QUEUE_NAME)))
                        .count())
                .toList();
    }

    private double evictions() {
        return cluster.service(Component.SCHEDULER).metric("volcano_total_preemption_attempts_total");
    }

    @Test
    void eachJobGetsTheSmallestFreeDeviceThatIsEnoughAndItsVendorsImage() {
        assertThat(cluster.kubectl("get", "gpukinds").orThrow().stdout())
                .containsPattern("strix-halo +amd.com/gpu +64Gi +8 +true +1 +1")
                .containsPattern("rtx-2070 +nvidia.com/gpu +8Gi");
        workloads.submit(anyGpu("big", 1, "40Gi"));
        cluster.eventually(() -> assertThat(workloads.nodesOf("big")).containsExactly("khelben"));
        assertThat(cluster.pod("big-w-0")
                        .getSpec()
                        .getContainers()
                        .getFirst()
                        .getResources()
                        .getRequests())
                .containsEntry("memory", new Quantity("40Gi"));
        workloads.finish("big");

        for (int job = 0; job < 4; job++) {
            workloads.submit(anyGpu("small" + job, 1, "6Gi"));
            workloads.awaitBound("small" + job, 1);
        }

        assertThat(IntStream.range(0, 4)
                        .mapToObj(job -> cluster.pod("small" + job + "-w-0").getSpec()))
                .extracting(
                        PodSpec::getNodeName,
                        pod -> pod.getContainers().getFirst().getImage())
                .containsExactly(
                        tuple("elminster", "cuda"),
                        tuple("drizzt", "rocm"),
                        tuple("danilo", "xpu"),
                        tuple("khelben", "rocm"));
        assertThat(cluster.pod("small0-w-0").getSpec().getRuntimeClassName()).isEqualTo("nvidia");
    }

    @Test
    void aStrixHaloWithDefaultSettingsIsFoundAndSharedByWhatItReports() {
        reportOnKhelben("61G", "123Gi");

        workloads.submit(anyGpu("a", 1, "40Gi"), anyGpu("b", 1, "20Gi"));
        cluster.eventually(() -> assertThat(workloads.boundCounts("a", "b")).containsExactly(1, 1));
        workloads.submit(anyGpu("c", 1, "2Gi").podAnnotation(Keys.GPU_KINDS, "strix-halo"));
        workloads.awaitReason("c", "NotEnoughResources");
    }

    @Test
    void aCarveOutIsNotChargedToTheNodesMemory() {
        cluster.patch(GpuKind.class, "strix-halo", "{\"spec\": {\"unifiedMemory\": false}}");
        reportOnKhelben("96G", "31Gi");

        cluster.eventually(
                () -> cluster.dryRun(anyGpu("large", 1, "90Gi").toString()).orThrow());
        workloads.submit(anyGpu("large", 1, "90Gi").limit("memory", "24Gi"));
        cluster.eventually(() -> assertThat(workloads.nodesOf("large")).containsExactly("khelben"));
    }

    @Test
    void podsThatCannotStartAreMadeAgainForAnotherKindAndNoRetryIsSpent() {
        workloads.submit(anyGpu("j", 1, "6Gi")
                .withPodSpec("{'schedulingGates': [{'name': 'example.com/wait'}]}")
                .withSpec("{'policies': [{'event': 'PodEvicted', 'action': 'AbortJob'}]}")
                .podAnnotation(Keys.GPU_KINDS, "rtx-2070, arc"));
        cluster.eventually(() ->
                assertThat(cluster.pod("j-w-0").getMetadata().getLabels()).containsEntry(Keys.GPU_KIND, "rtx-2070"));
        workloads.submit(vcjob("rival", 1).queue("inference").limit("nvidia.com/gpu", "1"));
        workloads.awaitBound("rival", 1);
        cluster.kill(Component.SCHEDULER);
        cluster.start(Component.SCHEDULER);

        cluster.eventually(() -> {
            cluster.patch(Pod.class, "j-w-0", "{\"spec\": {\"schedulingGates\": null}}");
            assertThat(workloads.nodesOf("j")).containsExactly("danilo");
        });

        workloads.awaitPhase("j", "Running");
        assertThat(cluster.jobStatus("j").retryCount()).isZero();
        assertThat(cluster.pod("j-w-0").getSpec().getContainers().getFirst().getImage())
                .isEqualTo("xpu");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void threeQueuesThatWantEveryGpuHoldTwoOneAndOne(boolean byVendor) {
        stopSharingTheLargeGpu();
        submitFourGpuJobs("batch-jobs", "batch", byVendor);
        cluster.eventually(() -> assertThat(gpusByQueue()).containsExactly(0L, 0L, 4L));
        submitFourGpuJobs("ml-training", "train", byVendor);
        cluster.eventually(() -> assertThat(gpusByQueue()).containsExactly(3L, 0L, 1L));
        submitFourGpuJobs("inference", "serve", byVendor);
        cluster.eventually(() -> assertThat(gpusByQueue()).containsExactly(2L, 1L, 1L));

        double evictions = evictions();
        cluster.eventuallyAndConsistently(() -> assertThat(gpusByQueue()).containsExactly(2L, 1L, 1L));
        assertThat(evictions()).isEqualTo(evictions);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void whereInferenceCameFirstTheSharesAreReachedAsItsJobsEnd(boolean byVendor) {
        stopSharingTheLargeGpu();
        submitFourGpuJobs("inference", "first", byVendor);
        cluster.eventually(() -> assertThat(gpusByQueue()).containsExactly(0L, 4L, 0L));
        double evictions = evictions();
        QUEUES.forEach(queue -> submitFourGpuJobs(queue, queue, byVendor));
        QUEUES.forEach(queue -> workloads.awaitReason(queue + 3, "NotEnoughResources"));
        assertThat(gpusByQueue()).containsExactly(0L, 4L, 0L);

        IntStream.range(0, 4).forEach(index -> workloads.finish("first" + index));

        cluster.eventually(() -> assertThat(workloads.boundCounts("first0", "first1", "first2", "first3"))
                .containsOnly(0));
        cluster.eventuallyAndConsistently(() -> assertThat(gpusByQueue()).containsExactly(2L, 1L, 1L));
        assertThat(evictions()).isEqualTo(evictions);
    }

    @Test
    void queuesKeepToTheirPoolsAndJobsToTheirArchitectures() {
        workloads.submit(
                vcjob("x86", 10).minAvailable(1).limit("cpu", "4").annotation(Keys.ARCHITECTURES, "amd64"),
                vcjob("train", 8).minAvailable(1).limit("cpu", "16").queue("ml-training"));

        cluster.eventuallyAndConsistently(
                () -> assertThat(workloads.boundCounts("x86", "train")).containsExactly(9, 5));
        assertThat(workloads.nodesOf("train")).isSubsetOf(GPU_NODES);
        assertThat(workloads.nodesOf("x86"))
                .allMatch(node -> cluster.get(Node.class, node)
                        .getMetadata()
                        .getLabels()
                        .get(Keys.NODE_GROUP)
                        .equals("cpu-amd64"));
    }

    @Test
    void submissionRefusesWhatNoKindCouldMeetAndWarnsOfWhatFitsNoNode() {
        CommandResult refused = cluster.tryApply(anyGpu("huge", 1, "80Gi").toString());
        assertThat(refused.ok()).isFalse();
        assertThat(refused.stderr()).contains("the largest is strix-halo with 64Gi");

        cluster.eventually(
                () -> assertThat(cluster.dryRun(vcjob("arm", 1)
                                        .limit("memory", "40Gi")
                                        .annotation(Keys.ARCHITECTURES, "arm64")
                                        .toString())
                                .orThrow()
                                .stderr())
                        .contains(
                                "Warning: spec.tasks[0]: a pod needs 40Gi memory, and the largest node that it may use has 8Gi"));

        String kind =
                "{apiVersion: merapi.io/v1alpha1, kind: GpuKind, metadata: {name: %s}, spec: {resourceName: %s, memory: 80Gi, nodeSelector: {product: h100}}}";
        assertThat(cluster.tryApply(kind.formatted("h.100", "nvidia.com/gpu")).stderr())
                .contains("metadata.name");
        assertThat(cluster.tryApply(kind.formatted("h100", Keys.ANY_GPU)).stderr())
                .contains("must be a resource that nodes offer");
        workloads.submit(kind.formatted("h100", "nvidia.com/gpu"), anyGpu("huge", 1, "80Gi"));
        workloads.awaitUnschedulablePods("huge", 1);
        assertThat(workloads.scheduledCondition("huge-w-0").getReason())
                .as("what an autoscaler looks for")
                .isEqualTo("Unschedulable");
    }
}
