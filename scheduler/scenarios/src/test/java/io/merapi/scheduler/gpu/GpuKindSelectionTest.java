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

import io.fabric8.kubernetes.api.model.Quantity;
import io.merapi.api.Keys;
import io.merapi.api.gpu.GpuKind;
import io.merapi.api.gpu.GpuKindStatus;
import io.merapi.scheduler.fixture.JobWrapper;
import io.merapi.scheduler.fixture.MixedGpuCluster;
import io.merapi.scheduler.fixture.NodeWrapper;
import io.merapi.scheduler.fixture.PodWrapper;
import io.merapi.scheduler.fixture.SchedulerFixture;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Which GpuKind a task gets when it asks for any GPU. */
class GpuKindSelectionTest {
    private final SchedulerFixture cluster = mixedGpuCluster();

    private static JobWrapper anyGpuJob(String name, long memory, String... kinds) {
        return job(name, pods(1).anyGpu(memory, kinds)).inQueue("ml");
    }

    private static JobWrapper mixingKinds(JobWrapper job) {
        return job.annotated(Keys.MIX_GPU_KINDS, "true");
    }

    private static NodeWrapper rtx(String name, long gpus) {
        return node(name, 32).with(NVIDIA, gpus).nodeGroup("gpu").label("nvidia.com/gpu.memory", "8192");
    }

    private void occupyAll() {
        Stream.of("rtx-2070", "rdna2-680m", "arc", "strix-halo").forEach(kind -> cluster.add(anyGpuJob(kind, 0, kind)));
        cluster.runUntilIdle();
    }

    @Test
    void aLargeRequestGetsTheOnlyDeviceThatIsEnough() {
        assertThat(cluster.add(anyGpuJob("big", 40)).assertSteadyState().nodesOf("big"))
                .containsExactly("khelben");
    }

    @Test
    void smallRequestsTakeTheSmallestFreeDeviceAndThenAllFour() {
        List<String> jobs = List.of("a", "b", "c", "d", "e");
        jobs.forEach(name -> cluster.add(anyGpuJob(name, 6)));
        cluster.assertSteadyState();

        assertThat(jobs.stream().flatMap(name -> cluster.nodesOf(name).stream()))
                .containsExactly("elminster", "drizzt", "danilo", "khelben");
        assertThat(cluster.job("e").message())
                .isEqualTo(
                        "waiting for free nvidia.com/gpu: a pod needs 1 nvidia.com/gpu; no other choice among its kinds of GPU (rtx-2070, rdna2-680m, arc, strix-halo) can start now");
        assertThat(cluster.completePods("c").assertSteadyState().nodesOf("e")).containsExactly("danilo");
    }

    @Test
    void aListOfKindsIsAnOrderOfPreferenceAndALimit() {
        Stream.of("a", "b", "c")
                .forEach(name -> cluster.add(anyGpuJob(name, 10, "strix-halo", "rtx-2070", "missing", "arc")));
        cluster.assertSteadyState();

        assertThat(Stream.of("a", "b", "c").flatMap(name -> gpuKindsOf(cluster, name).stream()))
                .containsExactly("strix-halo", "arc");
    }

    @Test
    void podsThatWaitAreReplacedWhenAnotherKindComesFree() {
        occupyAll();
        cluster.add(anyGpuJob("late", 6).podCreationPaused()).runUntilIdle();
        cluster.job("late").annotations.put(Keys.GPU_CHOICE, "{\"w\":{\"rtx-2070\":\"*\"}}");
        cluster.markInqueue("late").resumePodCreation("late").restartScheduler().assertSteadyState();
        assertThat(cluster.pod("late-w-0").gpuKind()).isEqualTo("rtx-2070");

        assertThat(cluster.completePods("strix-halo").assertSteadyState().nodesOf("late"))
                .containsExactly("khelben");
    }

    @Test
    void aChoiceThatStopsFittingBeforeItsPodsExistIsMadeAgain() {
        cluster.add(anyGpuJob("j", 6).podCreationPaused()).runUntilIdle();
        assertThat(cluster.job("j").annotations.get(Keys.GPU_CHOICE)).isEqualTo("{\"w\":{\"rtx-2070\":\"*\"}}");

        cluster.addOtherSchedulersPod("elminster", pods(1).with(NVIDIA, 1))
                .resumePodCreation("j")
                .assertSteadyState();

        assertThat(cluster.nodesOf("j")).containsExactly("drizzt");
    }

    @Test
    void aKindWithoutNodesOrThatIsDeletedIsPassedOver() {
        cluster.add(anyGpuJob("j", 0, "rtx-2070", "arc", "strix-halo").podCreationPaused())
                .deleteNode("elminster")
                .runUntilIdle();
        assertThat(cluster.job("j").annotations.get(Keys.GPU_CHOICE)).contains("arc");

        assertThat(cluster.delete(GpuKind.class, "arc")
                        .resumePodCreation("j")
                        .assertSteadyState()
                        .nodesOf("j"))
                .containsExactly("khelben");
    }

    @Test
    void withoutAKindThatWillDoTheJobSaysSoAndStartsWhenOneIsDefined() {
        cluster.add(anyGpuJob("j", 80)).assertSteadyState();
        assertThat(cluster.job("j").phase()).isEqualTo("Pending");
        assertThat(cluster.job("j").reason()).isEqualTo("NoGpuKind");
        assertThat(cluster.job("j").message()).endsWith("the largest is strix-halo with 64Gi");

        cluster.add(node("spark", 20)
                        .with(NVIDIA, 1)
                        .nodeGroup("gpu")
                        .label("product", "gb10")
                        .tainted("dgx"))
                .gpuKind(
                        "gb10",
                        "{'resourceName': 'nvidia.com/gpu', 'memory': '128Gi', 'nodeSelector': {'product': 'gb10'}, 'tolerations': [{'key': 'dgx', 'operator': 'Exists'}]}");

        assertThat(cluster.assertSteadyState().nodesOf("j")).containsExactly("spark");
    }

    @Test
    void aTasksPodsShareAKindUnlessTheJobAllowsAMix() {
        cluster.add(
                        job("alike", pods(2).anyGpu(6)).inQueue("ml"),
                        mixingKinds(job("mixed", pods(3).anyGpu(6)).inQueue("ml")))
                .assertSteadyState();

        assertThat(cluster.job("alike").reason()).isEqualTo("GangTooLarge");
        assertThat(gpuKindsOf(cluster, "mixed")).containsExactly("rtx-2070", "rdna2-680m", "arc");
    }

    @Test
    void tasksChooseApartAndLeaveEachOtherWhatOnlyOneCanUse() {
        cluster.add(job(
                                "j",
                                task("any", 1).anyGpu(0, "strix-halo", "arc"),
                                task("big", 1).anyGpu(40),
                                task("named", 1).with(NVIDIA, 1),
                                task("small", 1).anyGpu(4))
                        .inQueue("ml"))
                .assertSteadyState();

        assertThat(cluster.nodesOf("j")).containsExactly("danilo", "khelben", "elminster", "drizzt");
    }

    @Test
    void aTaskThatHasStartedKeepsItsKind() {
        cluster.add(job("j", pods(2).minAvailable(1).anyGpu(6)).inQueue("ml")).assertSteadyState();
        assertThat(cluster.nodesOf("j")).containsExactly("elminster");

        assertThat(cluster.add(rtx("second", 1)).assertSteadyState().nodesOf("j"))
                .containsExactly("elminster", "second");
    }

    @Test
    void capacityForAllOfATaskGoesBeforeASmallerDevice() {
        cluster.add(node("arcs", 8).with(INTEL, 2).nodeGroup("gpu"))
                .add(job("j", pods(3).minAvailable(1).anyGpu(6)).inQueue("ml"))
                .assertSteadyState();

        assertThat(gpuKindsOf(cluster, "j")).containsExactly("arc", "arc", "arc");
    }

    @Test
    void theExtraPodsOfAMixedTaskTakeWhateverComesFree() {
        occupyAll();
        cluster.completePods("arc")
                .add(mixingKinds(job("j", pods(3).minAvailable(1).anyGpu(6)).inQueue("ml")))
                .assertSteadyState();
        PodWrapper first = cluster.runningPods("j").getFirst();

        cluster.completePods("strix-halo")
                .advanceSeconds(1)
                .completePods("rdna2-680m")
                .assertSteadyState();

        assertThat(gpuKindsOf(cluster, "j")).containsExactlyInAnyOrder("arc", "strix-halo", "rdna2-680m");
        assertThat(cluster.runningPods("j")).contains(first);
    }

    @Test
    void unifiedMemoryIsTheNodesMemory() {
        cluster.add(
                        job("model", pods(1).with("memory", 4).anyGpu(60)).inQueue("ml"),
                        job("then", pods(1).with("memory", 40).nodeSelector("kubernetes.io/hostname", "khelben"))
                                .inQueue("batch"))
                .assertSteadyState();

        assertThat(cluster.nodesOf("model")).containsExactly("khelben");
        assertThat(cluster.job("then").message()).startsWith("waiting for free memory");
    }

    @Test
    void aUnifiedDeviceIsNotChosenWhileItsNodeLacksTheMemory() {
        cluster.addOtherSchedulersPod("drizzt", pods(1).with("memory", 20))
                .add(anyGpuJob("j", 10))
                .assertSteadyState();

        assertThat(cluster.nodesOf("j")).containsExactly("danilo");
    }

    @Test
    void whatTheApiServerAddsToAKindsPodsIsLearnt() {
        cluster.add(job(
                                "j",
                                pods(1).cpu(15)
                                        .anyGpu(6)
                                        .mutatedOnCreate(spec -> spec.addToOverhead("cpu", new Quantity("2"))))
                        .inQueue("ml"))
                .advanceSeconds(30)
                .assertSteadyState();

        assertThat(cluster.nodesOf("j")).containsExactly("danilo");
    }

    @Test
    void aPodThatNamesAKindByItsLabelRunsOnlyThere() {
        cluster.add(job("j", pods(1).with(AMD, 1).label(Keys.GPU_KIND, "strix-halo"))
                        .inQueue("ml")
                        .owner(JobWrapper.PodOwner.CREATES_PODS_AT_ONCE))
                .assertSteadyState();

        assertThat(cluster.nodesOf("j")).containsExactly("khelben");
    }

    @Test
    void aPodThatAsksForAnyGpuItselfIsNeverBoundWithoutOne() {
        cluster.add(job("j", pods(1).with(Keys.ANY_GPU, 1))
                        .inQueue("ml")
                        .owner(JobWrapper.PodOwner.CREATES_PODS_AT_ONCE))
                .assertSteadyState();

        assertThat(cluster.pod("j-w-0").reason()).isEqualTo("Unsupported");
        assertThat(cluster.pod("j-w-0").message()).contains("the webhook gpupod.merapi.io did not rewrite");
    }

    @Test
    void aKindsStatusFollowsItsNodes() {
        cluster.add(rtx("sliced", 8).label("nvidia.com/gpu.replicas", "4")).assertSteadyState();
        assertThat(cluster.gpuKind("rtx-2070").getStatus()).isEqualTo(new GpuKindStatus(2, 3, "8Gi", 4));

        cluster.deleteNode("sliced").deleteNode("elminster").assertSteadyState();
        assertThat(cluster.gpuKind("rtx-2070").getStatus()).isEqualTo(new GpuKindStatus(0, 0, null, null));
    }

    @Test
    void theWaitingPodsOfAMixedTaskMoveToTheOnlyKindThatIsLeft() {
        cluster.add(anyGpuJob("blocker", 0, "arc")).runUntilIdle();
        cluster.add(mixingKinds(job("j", pods(2).minAvailable(1).anyGpu(6, "arc", "rtx-2070"))
                        .inQueue("ml")))
                .assertSteadyState();
        assertThat(cluster.podsOf("j")).extracting(PodWrapper::gpuKind).containsExactlyInAnyOrder("arc", "rtx-2070");
        assertThat(cluster.delete(GpuKind.class, "arc")
                        .add(rtx("second", 1))
                        .assertSteadyState()
                        .nodesOf("j"))
                .containsExactlyInAnyOrder("elminster", "second");
    }

    @Test
    void aTaskThatNamesAVendorAndAKindStartsAtOnce() {
        cluster.add(job("j", pods(1).with(MixedGpuCluster.AMD, 1).label(Keys.GPU_KIND, "strix-halo"))
                        .inQueue("ml"))
                .runUntilIdle();
        assertThat(cluster.nodesOf("j")).containsExactly("khelben");
    }

    @Test
    void partsOfADeviceCountTheSameWhileItsPluginIsDown() {
        cluster.add(rtx("sliced", 4).label("nvidia.com/gpu.replicas", "4").label("pool", "sliced"))
                .add(job("j", pods(2).with(NVIDIA, 1).nodeSelector("pool", "sliced"))
                        .inQueue("ml"))
                .advanceSeconds(5);
        assertThat(cluster.queue("ml").allocated).containsEntry(Keys.ANY_GPU, 500L);
        cluster.add(cluster.node("sliced").with(NVIDIA, 0)).advanceSeconds(5);
        assertThat(cluster.queue("ml").allocated).containsEntry(Keys.ANY_GPU, 500L);
    }

    @Test
    void aResourceStopsCountingAsAGpuWhenItsKindIsDeleted() {
        cluster.add(node("odd", 4).with("example.com/dongle", 1).nodeGroup("gpu"))
                .gpuKind("dongle", "{'resourceName': 'example.com/dongle'}")
                .add(job("j", pods(1).with("example.com/dongle", 1)).inQueue("ml"))
                .advanceSeconds(5);
        assertThat(cluster.queue("ml").allocated).containsEntry(Keys.ANY_GPU, 1000L);
        assertThat(cluster.delete(GpuKind.class, "dongle").advanceSeconds(5).queue("ml").allocated)
                .doesNotContainKey(Keys.ANY_GPU);
    }

    @Test
    void aPreemptorStartsAtOnceOnAnotherKindThatComesFree() {
        cluster.add(
                        anyGpuJob("low", 0, "rtx-2070"),
                        anyGpuJob("other", 0, "arc").priority("high"))
                .advanceSeconds(1)
                .keepEvictedPodsTerminating()
                .add(anyGpuJob("urgent", 0, "rtx-2070", "arc").priority("high"))
                .advanceSeconds(5);
        assertThat(cluster.job("urgent").reason()).isEqualTo("WaitingForEvictions");

        cluster.completePods("other").advanceSeconds(5);

        assertThat(gpuKindsOf(cluster, "urgent")).containsExactly("arc");
    }

    @Test
    void aRunningTaskKeepsItsKindWhenItsGroupIsRecreated() {
        JobWrapper job = anyGpuJob("job", 0, "rtx-2070", "arc");
        cluster.add(anyGpuJob("first", 0, "rtx-2070"))
                .advanceSeconds(1)
                .add(job)
                .advanceSeconds(1);
        String choice = job.annotations.get(Keys.GPU_CHOICE);
        assertThat(choice).contains("arc");

        recreatePodGroup(job);

        assertThat(job.annotations).containsEntry(Keys.GPU_CHOICE, choice);
    }

    private void recreatePodGroup(JobWrapper job) {
        cluster.deletePodGroup(job.name).advanceSeconds(1);
        job.annotations.remove(Keys.GPU_CHOICE);
        cluster.add(job).advanceSeconds(5);
    }
}
