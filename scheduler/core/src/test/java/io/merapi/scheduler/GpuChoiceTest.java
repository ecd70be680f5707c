package io.merapi.scheduler;

import static io.merapi.scheduler.scenario.Homelab.AMD;
import static io.merapi.scheduler.scenario.Homelab.INTEL;
import static io.merapi.scheduler.scenario.Homelab.NVIDIA;
import static io.merapi.scheduler.scenario.Homelab.homelab;
import static io.merapi.scheduler.scenario.Homelab.kindsOf;
import static io.merapi.scheduler.scenario.SimJob.job;
import static io.merapi.scheduler.scenario.SimNode.node;
import static io.merapi.scheduler.scenario.SimTask.pods;
import static io.merapi.scheduler.scenario.SimTask.task;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Quantity;
import io.merapi.api.Keys;
import io.merapi.api.gpu.GpuKindStatus;
import io.merapi.scheduler.scenario.Homelab;
import io.merapi.scheduler.scenario.SimJob;
import io.merapi.scheduler.scenario.SimNode;
import io.merapi.scheduler.scenario.SimPod;
import io.merapi.scheduler.scenario.World;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class GpuChoiceTest {
    private final World world = homelab();

    private static SimJob wanting(String name, long memory, String... kinds) {
        return job(name, pods(1).anyGpu(memory, kinds)).in("ml");
    }

    private static SimJob mixed(SimJob job) {
        return job.annotated(Keys.MIX_GPU_KINDS, "true");
    }

    private static SimNode rtx(String name, long gpus) {
        return node(name, 32).with(NVIDIA, gpus).group("gpu").label("nvidia.com/gpu.memory", "8192");
    }

    private void occupyAll() {
        Stream.of("rtx-2070", "rdna2-680m", "arc", "strix-halo").forEach(kind -> world.add(wanting(kind, 0, kind)));
        world.settle();
    }

    @Test
    void aLargeRequestGetsTheOnlyDeviceThatIsEnough() {
        assertThat(world.add(wanting("big", 40)).staysQuiet().nodesOf("big")).containsExactly("khelben");
    }

    @Test
    void smallRequestsTakeTheSmallestFreeDeviceAndThenAllFour() {
        List<String> jobs = List.of("a", "b", "c", "d", "e");
        jobs.forEach(name -> world.add(wanting(name, 6)));
        world.staysQuiet();

        assertThat(jobs.stream().flatMap(name -> world.nodesOf(name).stream()))
                .containsExactly("elminster", "drizzt", "danilo", "khelben");
        assertThat(world.job("e").message())
                .isEqualTo(
                        "waiting for free nvidia.com/gpu: a pod needs 1 nvidia.com/gpu; no other choice among its kinds of GPU (rtx-2070, rdna2-680m, arc, strix-halo) can start now");
        assertThat(world.finish("c").staysQuiet().nodesOf("e")).containsExactly("danilo");
    }

    @Test
    void aListOfKindsIsAnOrderOfPreferenceAndALimit() {
        Stream.of("a", "b", "c")
                .forEach(name -> world.add(wanting(name, 10, "strix-halo", "rtx-2070", "missing", "arc")));
        world.staysQuiet();

        assertThat(Stream.of("a", "b", "c").flatMap(name -> kindsOf(world, name).stream()))
                .containsExactly("strix-halo", "arc");
    }

    @Test
    void podsThatWaitAreReplacedWhenAnotherKindComesFree() {
        occupyAll();
        world.add(wanting("late", 6).paused()).settle();
        world.job("late").annotations.put(Keys.GPU_CHOICE, "{\"w\":{\"rtx-2070\":\"*\"}}");
        world.admit("late").resume("late").restart().staysQuiet();
        assertThat(world.pod("late-w-0").gpuKind()).isEqualTo("rtx-2070");

        assertThat(world.finish("strix-halo").staysQuiet().nodesOf("late")).containsExactly("khelben");
    }

    @Test
    void aChoiceThatStopsFittingBeforeItsPodsExistIsMadeAgain() {
        world.add(wanting("j", 6).paused()).settle();
        assertThat(world.job("j").annotations.get(Keys.GPU_CHOICE)).isEqualTo("{\"w\":{\"rtx-2070\":\"*\"}}");

        world.foreignPod("elminster", pods(1).with(NVIDIA, 1)).resume("j").staysQuiet();

        assertThat(world.nodesOf("j")).containsExactly("drizzt");
    }

    @Test
    void aKindWithoutNodesOrThatIsDeletedIsPassedOver() {
        world.add(wanting("j", 0, "rtx-2070", "arc", "strix-halo").paused())
                .deleteNode("elminster")
                .settle();
        assertThat(world.job("j").annotations.get(Keys.GPU_CHOICE)).contains("arc");

        assertThat(world.deleteGpuKind("arc").resume("j").staysQuiet().nodesOf("j"))
                .containsExactly("khelben");
    }

    @Test
    void withoutAKindThatWillDoTheJobSaysSoAndStartsWhenOneIsDefined() {
        world.add(wanting("j", 80)).staysQuiet();
        assertThat(world.job("j").phase()).isEqualTo("Pending");
        assertThat(world.job("j").reason()).isEqualTo("NoGpuKind");
        assertThat(world.job("j").message()).endsWith("the largest is strix-halo with 64Gi");

        world.add(node("spark", 20)
                        .with(NVIDIA, 1)
                        .group("gpu")
                        .label("product", "gb10")
                        .tainted("dgx"))
                .gpuKind(
                        "gb10",
                        "{'resourceName': 'nvidia.com/gpu', 'memory': '128Gi', 'nodeSelector': {'product': 'gb10'}, 'tolerations': [{'key': 'dgx', 'operator': 'Exists'}]}");

        assertThat(world.staysQuiet().nodesOf("j")).containsExactly("spark");
    }

    @Test
    void aTasksPodsShareAKindUnlessTheJobAllowsAMix() {
        world.add(
                        job("alike", pods(2).anyGpu(6)).in("ml"),
                        mixed(job("mixed", pods(3).anyGpu(6)).in("ml")))
                .staysQuiet();

        assertThat(world.job("alike").reason()).isEqualTo("GangTooLarge");
        assertThat(kindsOf(world, "mixed")).containsExactly("rtx-2070", "rdna2-680m", "arc");
    }

    @Test
    void tasksChooseApartAndLeaveEachOtherWhatOnlyOneCanUse() {
        world.add(job(
                                "j",
                                task("any", 1).anyGpu(0, "strix-halo", "arc"),
                                task("big", 1).anyGpu(40),
                                task("named", 1).with(NVIDIA, 1),
                                task("small", 1).anyGpu(4))
                        .in("ml"))
                .staysQuiet();

        assertThat(world.nodesOf("j")).containsExactly("danilo", "khelben", "elminster", "drizzt");
    }

    @Test
    void aTaskThatHasStartedKeepsItsKind() {
        world.add(job("j", pods(2).min(1).anyGpu(6)).in("ml")).staysQuiet();
        assertThat(world.nodesOf("j")).containsExactly("elminster");

        assertThat(world.add(rtx("second", 1)).staysQuiet().nodesOf("j")).containsExactly("elminster", "second");
    }

    @Test
    void roomForAllOfATaskGoesBeforeASmallerDevice() {
        world.add(node("arcs", 8).with(INTEL, 2).group("gpu"))
                .add(job("j", pods(3).min(1).anyGpu(6)).in("ml"))
                .staysQuiet();

        assertThat(kindsOf(world, "j")).containsExactly("arc", "arc", "arc");
    }

    @Test
    void theExtraPodsOfAMixedTaskTakeWhateverComesFree() {
        occupyAll();
        world.finish("arc")
                .add(mixed(job("j", pods(3).min(1).anyGpu(6)).in("ml")))
                .staysQuiet();
        SimPod first = world.running("j").getFirst();

        world.finish("strix-halo").after(1).finish("rdna2-680m").staysQuiet();

        assertThat(kindsOf(world, "j")).containsExactlyInAnyOrder("arc", "strix-halo", "rdna2-680m");
        assertThat(world.running("j")).contains(first);
    }

    @Test
    void unifiedMemoryIsTheNodesMemory() {
        world.add(
                        job("model", pods(1).with("memory", 4).anyGpu(60)).in("ml"),
                        job("then", pods(1).with("memory", 40).selecting("kubernetes.io/hostname", "khelben"))
                                .in("batch"))
                .staysQuiet();

        assertThat(world.nodesOf("model")).containsExactly("khelben");
        assertThat(world.job("then").message()).startsWith("waiting for free memory");
    }

    @Test
    void aUnifiedDeviceIsNotChosenWhileItsNodeLacksTheMemory() {
        world.foreignPod("drizzt", pods(1).with("memory", 20))
                .add(wanting("j", 10))
                .staysQuiet();

        assertThat(world.nodesOf("j")).containsExactly("danilo");
    }

    @Test
    void whatTheApiServerAddsToAKindsPodsIsLearnt() {
        world.add(job("j", pods(1).cpu(15).anyGpu(6).injected(spec -> spec.addToOverhead("cpu", new Quantity("2"))))
                        .in("ml"))
                .after(30)
                .staysQuiet();

        assertThat(world.nodesOf("j")).containsExactly("danilo");
    }

    @Test
    void aPodThatNamesAKindByItsLabelRunsOnlyThere() {
        world.add(job("j", pods(1).with(AMD, 1).label(Keys.GPU_KIND, "strix-halo"))
                        .in("ml")
                        .owner(SimJob.Owner.CREATES_PODS_AT_ONCE))
                .staysQuiet();

        assertThat(world.nodesOf("j")).containsExactly("khelben");
    }

    @Test
    void aPodThatAsksForAnyGpuItselfIsNeverBoundWithoutOne() {
        world.add(job("j", pods(1).with(Keys.ANY_GPU, 1)).in("ml").owner(SimJob.Owner.CREATES_PODS_AT_ONCE))
                .staysQuiet();

        assertThat(world.pod("j-w-0").reason).isEqualTo("Unsupported");
        assertThat(world.pod("j-w-0").message).contains("outside the task of a vcjob");
    }

    @Test
    void aKindsStatusFollowsItsNodes() {
        world.add(rtx("sliced", 8).label("nvidia.com/gpu.replicas", "4")).staysQuiet();
        assertThat(world.gpuKind("rtx-2070").getStatus()).isEqualTo(new GpuKindStatus(2, 3, "2Gi"));

        world.deleteNode("sliced").deleteNode("elminster").staysQuiet();
        assertThat(world.gpuKind("rtx-2070").getStatus()).isEqualTo(new GpuKindStatus(0, 0, null));
    }

    @Test
    void theWaitingPodsOfAMixedTaskMoveToTheOnlyKindThatIsLeft() {
        world.add(wanting("blocker", 0, "arc")).settle();
        world.add(mixed(job("j", pods(2).min(1).anyGpu(6, "arc", "rtx-2070")).in("ml")))
                .staysQuiet();
        assertThat(world.podsOf("j")).extracting(SimPod::gpuKind).containsExactlyInAnyOrder("arc", "rtx-2070");
        assertThat(world.deleteGpuKind("arc").add(rtx("second", 1)).staysQuiet().nodesOf("j"))
                .containsExactlyInAnyOrder("elminster", "second");
    }

    @Test
    void aTaskThatNamesAVendorAndAKindStartsAtOnce() {
        world.add(job("j", pods(1).with(Homelab.AMD, 1).label(Keys.GPU_KIND, "strix-halo"))
                        .in("ml"))
                .settle();
        assertThat(world.nodesOf("j")).containsExactly("khelben");
    }

    @Test
    void partsOfADeviceCountTheSameWhileItsPluginIsDown() {
        world.add(rtx("sliced", 4).label("nvidia.com/gpu.replicas", "4").label("pool", "sliced"))
                .add(job("j", pods(2).with(NVIDIA, 1).selecting("pool", "sliced"))
                        .in("ml"))
                .after(5);
        assertThat(world.queue("ml").allocated).containsEntry(Keys.ANY_GPU, 500L);
        world.add(world.node("sliced").with(NVIDIA, 0)).after(5);
        assertThat(world.queue("ml").allocated).containsEntry(Keys.ANY_GPU, 500L);
    }

    @Test
    void aResourceStopsCountingAsAGpuWhenItsKindIsDeleted() {
        world.add(node("odd", 4).with("example.com/dongle", 1).group("gpu"))
                .gpuKind("dongle", "{'resourceName': 'example.com/dongle'}")
                .add(job("j", pods(1).with("example.com/dongle", 1)).in("ml"))
                .after(5);
        assertThat(world.queue("ml").allocated).containsEntry(Keys.ANY_GPU, 1000L);
        assertThat(world.deleteGpuKind("dongle").after(5).queue("ml").allocated).doesNotContainKey(Keys.ANY_GPU);
    }

    @Test
    void aPreemptorStartsAtOnceOnAnotherKindThatComesFree() {
        world.add(wanting("low", 0, "rtx-2070"), wanting("other", 0, "arc").priority("high"))
                .after(1)
                .lingering()
                .add(wanting("urgent", 0, "rtx-2070", "arc").priority("high"))
                .after(5);
        assertThat(world.job("urgent").reason()).isEqualTo("WaitingForEvictions");

        world.finish("other").after(5);

        assertThat(kindsOf(world, "urgent")).containsExactly("arc");
    }

    @Test
    void aRunningTaskKeepsItsKindWhenItsGroupIsMadeAnew() {
        SimJob job = wanting("job", 0, "rtx-2070", "arc");
        world.add(wanting("first", 0, "rtx-2070")).after(1).add(job).after(1);
        String choice = job.annotations.get(Keys.GPU_CHOICE);
        assertThat(choice).contains("arc");

        makeAnew(job);

        assertThat(job.annotations).containsEntry(Keys.GPU_CHOICE, choice);
    }

    private void makeAnew(SimJob job) {
        world.deleteGroup(job.name).after(1);
        job.annotations.remove(Keys.GPU_CHOICE);
        world.add(job).after(5);
    }
}
