package io.merapi.scheduler.gpu;

import static io.merapi.scheduler.fixture.JobWrapper.job;
import static io.merapi.scheduler.fixture.MixedGpuCluster.AMD;
import static io.merapi.scheduler.fixture.MixedGpuCluster.INTEL;
import static io.merapi.scheduler.fixture.MixedGpuCluster.NVIDIA;
import static io.merapi.scheduler.fixture.MixedGpuCluster.gpuKindsOf;
import static io.merapi.scheduler.fixture.MixedGpuCluster.mixedGpuCluster;
import static io.merapi.scheduler.fixture.NodeWrapper.node;
import static io.merapi.scheduler.fixture.TaskWrapper.pods;
import static io.merapi.scheduler.fixture.TaskWrapper.task;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.Keys;
import io.merapi.api.gpu.GpuKind;
import io.merapi.scheduler.fixture.JobWrapper;
import io.merapi.scheduler.fixture.NodeWrapper;
import io.merapi.scheduler.fixture.SchedulerFixture;
import io.merapi.scheduler.fixture.TaskWrapper;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** A job whose tasks must all have GPUs of one vendor. Only AMD has two GPUs, of different kinds. */
class OneGpuVendorTest {
    private final SchedulerFixture cluster = mixedGpuCluster();

    private static JobWrapper oneVendor(TaskWrapper... tasks) {
        return job("ddp", tasks).inQueue("ml").annotated(Keys.MIX_GPU_VENDORS, "false");
    }

    private static JobWrapper masterAndWorker() {
        return oneVendor(task("master", 1).anyGpu(0), task("worker", 1).anyGpu(0));
    }

    private static NodeWrapper rtx(String name, long gpus) {
        return node(name, 32).with(NVIDIA, gpus).nodeGroup("gpu").label("nvidia.com/gpu.memory", "8192");
    }

    private void occupy(String... kinds) {
        Stream.of(kinds)
                .forEach(kind -> cluster.add(job(kind, pods(1).anyGpu(0, kind)).inQueue("ml")));
        cluster.advanceSeconds(1);
    }

    private JobWrapper withLaterWorkers(int workers) {
        JobWrapper job = oneVendor(task("master", 1).anyGpu(0));
        job.laterTasks.add(task("worker", workers).anyGpu(0));
        return job;
    }

    private void startLaterTasks(JobWrapper job) {
        job.minMember +=
                job.laterTasks.stream().mapToInt(task -> task.minAvailable).sum();
        job.tasks.addAll(job.laterTasks);
        job.laterTasks.clear();
        cluster.add(job).advanceSeconds(5);
    }

    @Test
    void theTasksTakeTheOnlyVendorThatHasAGpuForEach() {
        cluster.add(masterAndWorker()).assertSteadyState();
        assertThat(gpuKindsOf(cluster, "ddp")).containsExactly("rdna2-680m", "strix-halo");
    }

    @Test
    void aTaskThatItsCpusLimitToOnePodFitsBesideAnotherOnTheSameKind() {
        cluster.add(oneVendor(
                        task("master", 1).anyGpu(0).nodeSelector("kubernetes.io/hostname", "big"),
                        task("worker", 1).cpu(40).anyGpu(0)))
                .add(node("big", 64)
                        .with(AMD, 2)
                        .nodeGroup("gpu")
                        .label("amd.com/gpu.vram", "12G")
                        .label("kubernetes.io/hostname", "big"))
                .assertSteadyState();
        assertThat(gpuKindsOf(cluster, "ddp")).containsExactly("rdna2-680m", "rdna2-680m");
    }

    @Test
    void aJobThatAllowsAMixTakesTheSmallestOfAnyVendor() {
        cluster.add(masterAndWorker().annotated(Keys.MIX_GPU_VENDORS, "true")).assertSteadyState();
        assertThat(gpuKindsOf(cluster, "ddp")).containsExactly("rtx-2070", "rdna2-680m");
    }

    @Test
    void besideIdleGpusOfOtherVendorsTheReasonNamesTheRuleAndAllowingAMixStartsIt() {
        occupy("strix-halo");
        JobWrapper job = masterAndWorker();
        cluster.add(job).assertSteadyState();
        assertThat(job.reason()).isEqualTo("NotEnoughResources");
        assertThat(job.message()).contains("must have GPUs of one vendor", Keys.MIX_GPU_VENDORS);
        cluster.add(job.annotated(Keys.MIX_GPU_VENDORS, "true")).assertSteadyState();
        assertThat(gpuKindsOf(cluster, "ddp")).containsExactly("rtx-2070", "rdna2-680m");
    }

    @Test
    void allWaitingPodsMoveToTheVendorThatComesFree() {
        occupy("strix-halo");
        cluster.add(masterAndWorker())
                .runUntilIdle()
                .markInqueue("ddp")
                .restartScheduler()
                .assertSteadyState();
        assertThat(cluster.podsOf("ddp")).hasSize(2);
        cluster.add(rtx("second", 1)).assertSteadyState();
        assertThat(gpuKindsOf(cluster, "ddp")).containsExactly("rtx-2070", "rtx-2070");
    }

    @Test
    void capacityForAllPodsGoesBeforeAVendorWithSmallerDevices() {
        cluster.add(rtx("second", 1), node("arcs", 8).with(INTEL, 3).nodeGroup("gpu"))
                .add(oneVendor(
                        task("master", 1).anyGpu(0),
                        task("worker", 3).minAvailable(1).anyGpu(0)))
                .assertSteadyState();
        assertThat(gpuKindsOf(cluster, "ddp")).containsExactly("arc", "arc", "arc", "arc");
    }

    @Test
    void tasksThatTakeDifferentAmountsOfOneSharedCardAreMovedToItTogether() {
        cluster.add(node("wide", 32).with(INTEL, 8).nodeGroup("gpu").label("size", "wide"))
                .gpuKind(
                        "wide",
                        "{'resourceName': 'gpu.intel.com/i915', 'memory': '64Gi', 'sharedBy': 8, 'nodeSelector': {'size': 'wide'}}")
                .add(oneVendor(
                                task("a", 3).anyGpu(8, "rtx-2070", "wide"),
                                task("b", 1).anyGpu(40, "strix-halo", "wide"))
                        .annotated(Keys.MIX_GPU_VENDORS, "true")
                        .annotated(Keys.SHARE_GPU_CARDS, "true")
                        .podCreationPaused());
        cluster.addOtherSchedulersPod("khelben", pods(1).with(AMD, 1)).runUntilIdle();
        assertThat(cluster.job("ddp").annotations.get(Keys.GPU_CHOICE))
                .isEqualTo("{\"a\":{\"wide\":\"*\"},\"b\":{\"wide\":\"*\"}}");
    }

    @Test
    void aTaskThatNamesAVendorDecidesForTheOthers() {
        cluster.add(oneVendor(task("master", 1).with(AMD, 1), task("worker", 1).anyGpu(0)))
                .assertSteadyState();
        assertThat(cluster.nodesOf("ddp")).containsExactlyInAnyOrder("khelben", "drizzt");
    }

    @Test
    void withoutAVendorThatSuitsAllTasksTheJobSaysSoUntilThereIsOne() {
        cluster.add(oneVendor(
                        task("master", 1).with(NVIDIA, 1), task("worker", 1).anyGpu(40)))
                .assertSteadyState();
        assertThat(cluster.job("ddp").reason()).isEqualTo("NoGpuKind");
        assertThat(cluster.job("ddp").message())
                .contains("none suits them all: task \"master\" asks for nvidia, task \"worker\" can use amd");
        cluster.add(node("spark", 20).with(NVIDIA, 1).nodeGroup("gpu").label("product", "gb10"))
                .gpuKind(
                        "gb10",
                        "{'resourceName': 'nvidia.com/gpu', 'memory': '128Gi', 'nodeSelector': {'product': 'gb10'}}")
                .assertSteadyState();
        assertThat(cluster.nodesOf("ddp")).containsExactly("elminster", "spark");
    }

    @Test
    void aTaskThatMixesKindsStaysWithTheVendor() {
        cluster.add(oneVendor(pods(3).minAvailable(2).anyGpu(0)).annotated(Keys.MIX_GPU_KINDS, "true"))
                .assertSteadyState();
        assertThat(gpuKindsOf(cluster, "ddp")).containsExactlyInAnyOrder("rdna2-680m", "strix-halo");
        assertThat(cluster.job("ddp").message()).contains("more pods wait", "one vendor (amd)");
    }

    @Test
    void theFirstTaskTakesAVendorThatHasGpusForTheLaterOnesToo() {
        JobWrapper job = withLaterWorkers(1);
        cluster.add(job).assertSteadyState();
        assertThat(gpuKindsOf(cluster, "ddp")).containsExactly("rdna2-680m");
        cluster.restartScheduler();
        startLaterTasks(job);
        assertThat(gpuKindsOf(cluster, "ddp")).containsExactly("rdna2-680m", "strix-halo");
    }

    @Test
    void aVendorOpensToTheFirstTaskWhenItGetsEnoughNodesForTheLaterOnes() {
        occupy("rdna2-680m", "strix-halo");
        cluster.add(withLaterWorkers(1)).assertSteadyState();
        assertThat(cluster.job("ddp").message()).contains("one vendor (amd)");
        assertThat(cluster.add(rtx("second", 1)).assertSteadyState().runningPods("ddp"))
                .hasSize(1);
    }

    @Test
    void ifNoVendorCouldHoldAllTasksAtOnceOneThatHoldsEachInTurnIsTaken() {
        JobWrapper job = withLaterWorkers(2);
        job.annotated(Keys.MIX_GPU_KINDS, "true");
        cluster.add(job).assertSteadyState();
        assertThat(gpuKindsOf(cluster, "ddp")).containsExactly("rdna2-680m");
    }

    @Test
    void aLaterTaskForgetsTheKindThatItHadBeforeTheJobRestarted() {
        JobWrapper job = withLaterWorkers(1).annotated(Keys.GPU_CHOICE, "{\"worker\":{\"arc\":\"*\"}}");
        cluster.add(job).assertSteadyState();
        startLaterTasks(job);
        assertThat(gpuKindsOf(cluster, "ddp")).containsExactly("rdna2-680m", "strix-halo");
    }

    @Test
    void aLostPodComesBackOnTheVendorThatTheOthersHaveEvenIfTheirKindIsGone() {
        cluster.add(masterAndWorker().minAvailable(1)).assertSteadyState();
        cluster.deletePodGroup("ddp").advanceSeconds(1);
        JobWrapper job = masterAndWorker().minAvailable(1);
        cluster.delete(GpuKind.class, "strix-halo")
                .delete(cluster.pod("ddp-master-0"))
                .add(job)
                .advanceSeconds(5);
        assertThat(cluster.pod("ddp-master-0").gpuKind()).isEqualTo("rdna2-680m");
    }

    @Test
    void itEvictsForOneVendorAlthoughOtherVendorsAreIdle() {
        occupy("strix-halo");
        cluster.add(masterAndWorker().priority("high")).advanceSeconds(5);
        assertThat(cluster.evictedPods()).containsExactly("strix-halo-w-0");
        assertThat(gpuKindsOf(cluster, "ddp")).containsExactly("rdna2-680m", "strix-halo");
    }

    @Test
    void aPreemptorLeavesItsVictimsOnlyForAVendorThatHasRoomForAllItsTasks() {
        occupy("strix-halo", "arc");
        cluster.keepEvictedPodsTerminating()
                .add(masterAndWorker().priority("high"))
                .advanceSeconds(5);
        cluster.completePods("arc").advanceSeconds(5);
        assertThat(cluster.job("ddp").reason()).isEqualTo("WaitingForEvictions");
        cluster.add(rtx("second", 1)).advanceSeconds(5);
        assertThat(gpuKindsOf(cluster, "ddp")).containsExactly("rtx-2070", "rtx-2070");
    }

    @Test
    void aJobThatRanMixedBeforeTheRuleKeepsItsKindsAlsoForAReplacedPod() {
        JobWrapper job = masterAndWorker().annotated(Keys.MIX_GPU_VENDORS, "true");
        cluster.add(job).assertSteadyState();
        cluster.add(job.annotated(Keys.MIX_GPU_VENDORS, "false"))
                .restartScheduler()
                .assertSteadyState();
        cluster.delete(cluster.pod("ddp-master-0")).advanceSeconds(5);
        assertThat(cluster.evictedPods()).isEmpty();
        assertThat(gpuKindsOf(cluster, "ddp")).containsExactlyInAnyOrder("rtx-2070", "rdna2-680m");
    }
}
