package io.merapi.scheduler.vgpu;

import static io.merapi.scheduler.fixture.JobWrapper.job;
import static io.merapi.scheduler.fixture.TaskWrapper.pods;
import static io.merapi.scheduler.fixture.TaskWrapper.task;
import static io.merapi.scheduler.fixture.Vgpus.CORES;
import static io.merapi.scheduler.fixture.Vgpus.LEDGER;
import static io.merapi.scheduler.fixture.Vgpus.MEMORY;
import static io.merapi.scheduler.fixture.Vgpus.NUMBER;
import static io.merapi.scheduler.fixture.Vgpus.PERCENTAGE;
import static io.merapi.scheduler.fixture.Vgpus.cardsOf;
import static io.merapi.scheduler.fixture.Vgpus.registering;
import static io.merapi.scheduler.fixture.Vgpus.vgpuNode;
import static io.merapi.scheduler.fixture.Vgpus.vgpuPods;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.PodSpecBuilder;
import io.fabric8.kubernetes.api.model.Quantity;
import io.merapi.api.vgpu.VgpuResources;
import io.merapi.scheduler.SchedulerConfigParser;
import io.merapi.scheduler.fixture.JobWrapper.PodOwner;
import io.merapi.scheduler.fixture.NodeWrapper;
import io.merapi.scheduler.fixture.SchedulerConfigs;
import io.merapi.scheduler.fixture.SchedulerFixture;
import io.merapi.scheduler.fixture.TaskWrapper;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Which vGPU cards a pod gets, and why it waits if it gets none. */
class VgpuPlacementTest {
    private final SchedulerFixture cluster = new SchedulerFixture();

    private void deviceshare(String arguments) {
        cluster.configure(SchedulerConfigs.withPlugin(
                "deviceshare, arguments: {deviceshare.VGPUEnable: true, " + arguments + "}"));
    }

    private List<String> run(String name, TaskWrapper task) {
        return cardsOf(cluster.add(job(name, task)).runUntilIdle(), name);
    }

    private static TaskWrapper on(String uuid, long memory) {
        return vgpuPods(1, memory).annotated("volcano.sh/vgpu-use-gpuuuid", uuid);
    }

    private static Consumer<PodSpecBuilder> container(String resource) {
        return spec -> spec.addNewContainer()
                .withNewResources()
                .addToLimits(resource, new Quantity("1"))
                .endResources()
                .endContainer();
    }

    @Test
    void twoOfThreePodsOf16GbRunOnTwoCardsOf24Gb() {
        cluster.add(vgpuNode("n", 24576, 24576));

        assertThat(run("a", vgpuPods(1, 16384))).containsExactly("n-1");
        assertThat(run("b", vgpuPods(1, 16384))).containsExactly("n-0");
        assertThat(run("c", vgpuPods(1, 16384))).isEmpty();
        assertThat(cluster.job("c").message())
                .startsWith(
                        "waiting for a shared GPU: a pod of task \"w\" needs 16384 volcano.sh/vgpu-memory on one card");
        cluster.assertSteadyState().completePods("a").runUntilIdle();
        assertThat(cardsOf(cluster, "c")).containsExactly("n-1");
    }

    @Test
    void aPercentageWinsAndNoMemoryMeansTheWholeCard() {
        cluster.add(vgpuNode("n", 1001, 1001));
        run("half", vgpuPods(1, 7).with(PERCENTAGE, 50).with(CORES, 30));
        run("whole", vgpuPods(1, 0));

        assertThat(cluster.pod("half-w-0").annotations).containsEntry(LEDGER, "n-1,NVIDIA,500,30:");
        assertThat(cluster.pod("whole-w-0").annotations).containsEntry(LEDGER, "n-0,NVIDIA,1001,0:");
    }

    @Test
    void aPercentageInMinResourcesNeedsNoNodeToOfferIt() {
        cluster.add(vgpuNode("n", 1000))
                .add(job("j", vgpuPods(2, 0).with(PERCENTAGE, 50))
                        .owner(PodOwner.CREATES_PODS_AT_ONCE)
                        .minResources(Map.of(NUMBER, 2L, PERCENTAGE, 100L)))
                .runUntilIdle();

        assertThat(cardsOf(cluster, "j")).containsExactly("n-0", "n-0");
    }

    @Test
    void aPodGetsDistinctCards() {
        cluster.add(vgpuNode("n", 1000, 1000));

        assertThat(run("two", vgpuPods(1, 100).with(NUMBER, 2))).containsExactlyInAnyOrder("n-0", "n-1");
        assertThat(run("three", vgpuPods(1, 100).with(NUMBER, 3))).isEmpty();
        assertThat(cluster.job("three").message()).contains("have fewer than 3 healthy vGPU cards");
    }

    @ParameterizedTest
    @CsvSource({"60, 40, 1", "60, 41, 0", "0, 100, 0", "100, 0, 0", "99, 0, 1"})
    void coresAddUpTo100And100AsksForTheCardAlone(int first, int second, int cards) {
        cluster.add(vgpuNode("n", 1000).with(CORES, 200));
        run("first", vgpuPods(1, 1).with(CORES, first));

        assertThat(run("second", vgpuPods(1, 1).with(CORES, second))).hasSize(cards);
    }

    @ParameterizedTest
    @ValueSource(strings = {"''", "binpack", "spread"})
    void aGangThatFitsOnlyIfItsCardsAreChosenWellStartsUnderAnyPolicy(String policy) {
        deviceshare("deviceshare.SchedulePolicy: " + policy);
        cluster.add(vgpuNode("three", 1000, 1000, 1000));
        assertThat(run("pairs", vgpuPods(3, 500).with(NUMBER, 2))).hasSize(6);

        cluster.add(vgpuNode("two", 1000, 1000))
                .add(job(
                        "mixed",
                        vgpuPods(2, 400),
                        task("small", 4).with(NUMBER, 1).with(MEMORY, 300)))
                .runUntilIdle();
        assertThat(cluster.nodesOf("mixed")).hasSize(6);
    }

    @Test
    void aPodThatAsksForWholeCardsIsTriedAgainWhenMemoryIsFreed() {
        cluster.add(vgpuNode("n", 1000, 1000));
        run("first", vgpuPods(1, 100));
        assertThat(run("whole", vgpuPods(1, 0).with(NUMBER, 2))).isEmpty();

        assertThat(cluster.completePods("first").runUntilIdle().nodesOf("whole"))
                .hasSize(1);
    }

    @Test
    void aCardTakesNoMorePodsThanItHasSlots() {
        cluster.add(registering(vgpuNode("n", 1000), ",10,", ",2,"));

        assertThat(run("j", vgpuPods(3, 1).minAvailable(1))).hasSize(2);
    }

    @Test
    void anUnhealthyCardGetsNoNewPodAndDoesNotBlockTheOthers() {
        cluster.add(vgpuNode("n", 1000, 1000));
        run("old", on("n-0", 400));
        cluster.add(registering(cluster.node("n"), "true", "false"));

        assertThat(run("whole", vgpuPods(1, 0))).containsExactly("n-1");
        assertThat(run("more", vgpuPods(1, 1))).isEmpty();
    }

    @Test
    void aPodWaitsForCapacityIfAnUnhealthyCardHasTakenItsPartOfTheAllocatable() {
        cluster.add(vgpuNode("n", 1000, 1000));
        run("old", on("n-0", 400));
        cluster.add(registering(cluster.node("n"), "true", "false").with(MEMORY, 1000));

        assertThat(run("whole", vgpuPods(1, 0))).isEmpty();
        assertThat(cluster.job("whole").reason()).isEqualTo("NotEnoughResources");
    }

    @ParameterizedTest
    @CsvSource({
        "nvidia.com/use-gputype, 'v100, t4', n-0",
        "nvidia.com/nouse-gputype, a10, n-0",
        "volcano.sh/vgpu-use-gpuuuid, 'x,n-1', n-1",
        "volcano.sh/vgpu-nouse-gpuuuid, 'n-2,n-0', n-1",
        "volcano.sh/vgpu-mode, hami-core, n-2"
    })
    void annotationsChooseAmongCards(String key, String value, String card) {
        cluster.add(registering(vgpuNode("n", 1000, 1000, 1000), "NVIDIA A10", "Tesla T4"));

        assertThat(run("j", vgpuPods(1, 1).annotated(key, value))).containsExactly(card);
    }

    @Test
    void typesToUseOverrideTypesToAvoidButBothListsOfUuidsApply() {
        cluster.add(vgpuNode("m", 1000), vgpuNode("n", 1000));

        assertThat(run(
                        "type",
                        vgpuPods(1, 1)
                                .annotated("nvidia.com/use-gputype", "A10")
                                .annotated("nvidia.com/nouse-gputype", "A10")))
                .hasSize(1);
        assertThat(run("uuid", on("m-0,n-0", 1).annotated("volcano.sh/vgpu-nouse-gpuuuid", "m-0")))
                .containsExactly("n-0");
        assertThat(run("none", on("gone", 1))).isEmpty();
        assertThat(cluster.job("none").message()).contains("volcano.sh/vgpu-use-gpuuuid");
        assertThat(run("h100", vgpuPods(1, 1).annotated("nvidia.com/use-gputype", "H100")))
                .isEmpty();
        assertThat(cluster.job("h100").message()).contains("allowed by the pod's nvidia.com/use-gputype");
    }

    @Test
    void anAnnotationThatAWebhookAddsIsHeededThoughCardsWereHeldWithoutIt() {
        TaskWrapper task = vgpuPods(1, 1);
        cluster.add(vgpuNode("n", 1000, 1000))
                .add(job("j", task).podCreationPaused())
                .runUntilIdle();
        task.annotated("volcano.sh/vgpu-use-gpuuuid", "n-0");
        cluster.resumePodCreation("j").runUntilIdle();

        assertThat(cardsOf(cluster, "j")).containsExactly("n-0");
    }

    @Test
    void thePodGroupPolicySpreadGivesEachPodOfTheGroupItsOwnCard() {
        deviceshare("deviceshare.SchedulePolicy: binpack");
        cluster.add(vgpuNode("n", 1000, 1000));

        assertThat(run("j", vgpuPods(3, 1).minAvailable(2).annotated("volcano.sh/vgpu-podgroup-policy", "spread")))
                .containsExactlyInAnyOrder("n-0", "n-1");
        assertThat(cluster.job("j").message()).contains("volcano.sh/vgpu-podgroup-policy");
    }

    @Test
    void podsThatMatchOneExclusiveRuleNeverShareACard() {
        deviceshare(
                "deviceshare.SchedulePolicy: binpack, deviceshare.GPUExclusiveRules: [{team: a, tier: train}, {team: b}]");
        cluster.add(vgpuNode("n", 1000, 1000));
        Supplier<TaskWrapper> matching = () -> vgpuPods(1, 1).label("team", "a").label("tier", "train");

        assertThat(run("first", matching.get())).containsExactly("n-0");
        assertThat(run("part", vgpuPods(1, 1).label("team", "a"))).containsExactly("n-0");
        assertThat(run("other", vgpuPods(1, 1).label("team", "b"))).containsExactly("n-0");
        cluster.restartScheduler();
        assertThat(run("second", matching.get())).containsExactly("n-1");
        assertThat(run("third", matching.get())).isEmpty();
        assertThat(cluster.job("third").message()).contains("GPUExclusiveRules");
        deviceshare("");
        assertThat(cardsOf(cluster.runUntilIdle(), "third")).hasSize(1);
    }

    @ParameterizedTest
    @CsvSource({"binpack, n-0 n-0 n-1", "spread, n-0 n-1 n-2"})
    void thePolicyChoosesAmongCardsWithTiesToTheLowerIndex(String policy, String cards) {
        deviceshare("deviceshare.SchedulePolicy: " + policy);
        cluster.add(vgpuNode("n", 1000, 1000, 1000));

        assertThat(run("j", vgpuPods(3, 400))).containsExactly(cards.split(" ", -1));
    }

    @ParameterizedTest
    @CsvSource({"binpack, used-0", "spread, idle-0"})
    void withAWeightThePolicyChoosesAmongNodesToo(String policy, String card) {
        deviceshare("deviceshare.ScheduleWeight: 100, deviceshare.SchedulePolicy: " + policy);
        cluster.add(vgpuNode("idle", 1000), vgpuNode("used", 1000));
        run("first", on("used-0", 400));

        assertThat(run("j", vgpuPods(1, 400))).containsExactly(card);
    }

    @Test
    void aContainerThatAsksForNoCardGetsAnEmptyPart() {
        cluster.add(vgpuNode("n", 1000));
        run(
                "j",
                vgpuPods(1, 5)
                        .mutatedOnCreate(
                                spec -> spec.addToContainers(0, new Container()).addToContainers(new Container())));

        assertThat(cluster.pod("j-w-0").annotations).containsEntry(LEDGER, ";n-0,NVIDIA,5,0:;");
        assertThat(cluster.pod("j-w-0").phase).isEqualTo("Running");
    }

    @Test
    void podsThatTheDevicePluginCouldNotServeWaitAndSaySo() {
        cluster.add(
                vgpuNode("n", 1000, 1000).with("volcano.sh/gpu-memory", 1000).with("volcano.sh/gpu-number", 1));
        Map<String, TaskWrapper> byCause = Map.of(
                "dynamic MIG", vgpuPods(1, 1).annotated("volcano.sh/vgpu-mode", "mig"),
                "the mode \"mps\"", vgpuPods(1, 1).annotated("volcano.sh/vgpu-mode", "mps"),
                "gpu-memory, of Volcano's legacy GPU sharing", pods(1).with("volcano.sh/gpu-memory", 1),
                "gpu-number, of Volcano's legacy GPU sharing", pods(1).with("volcano.sh/gpu-number", 1),
                "without volcano.sh/vgpu-number", pods(1).with(MEMORY, 1),
                "several containers", vgpuPods(1, 1).spec(container(NUMBER)),
                "an init container", vgpuPods(1, 1).spec(spec -> spec.addToInitContainers(spec.buildFirstContainer())),
                "more than 100 volcano.sh/vgpu-cores", vgpuPods(1, 1).with(CORES, 101),
                "more than 100 volcano.sh/vgpu-memory-percentage",
                        vgpuPods(1, 0).with(PERCENTAGE, Long.MAX_VALUE));

        byCause.forEach((cause, task) -> {
            String name = "j" + cluster.jobNames().size();
            run(name, task);
            assertThat(cluster.nodesOf(name)).as(cause).isEmpty();
            assertThat(cluster.pod(name + "-w-0").reason()).as(cause).isEqualTo("Unsupported");
            assertThat(cluster.job(name).message()).contains(cause);
        });
    }

    @Test
    void aNodeWhoseCardsCannotBeUsedSaysWhyAndHarmsNoOther() {
        NodeWrapper unregistered = vgpuNode("unregistered", 1000);
        unregistered.annotations.clear();
        cluster.add(
                unregistered,
                registering(vgpuNode("mig", 1000), "hami-core", "mig"),
                registering(vgpuNode("short", 1000), ",hami-core", ""),
                vgpuNode("large", 81920).with(MEMORY, 0));

        assertThat(run("j", vgpuPods(1, 1))).isEmpty();
        assertThat(cluster.job("j").message())
                .contains("register no vGPU cards", "dynamic MIG", "malformed annotation", "raise gpuMemoryFactor");
        assertThat(cardsOf(cluster.add(vgpuNode("good", 1000)).runUntilIdle(), "j"))
                .containsExactly("good-0");
    }

    @Test
    void renamedResourcesApplyToPodsThatAlreadyExist() {
        var names = new VgpuResources("x.io/gpus", "x.io/memory", "x.io/percent", "x.io/cores", 10);
        cluster.add(vgpuNode("n", 1000)
                .with("x.io/gpus", 10)
                .with("x.io/memory", 1000)
                .with("x.io/cores", 100));
        assertThat(run("j", pods(2).minAvailable(1).with("x.io/gpus", 1).with("x.io/percent", 80)))
                .isEmpty();

        cluster.configure(SchedulerConfigParser.builtIn().withVgpuResources(names))
                .runUntilIdle();

        assertThat(cardsOf(cluster, "j")).containsExactly("n-0");
        assertThat(cluster.advanceSeconds(2).queue("default").allocated)
                .containsEntry("x.io/memory", 800L)
                .containsEntry("merapi.io/gpu", 800L);
    }

    @Test
    void aGpuKindOnVgpuCardsServesRequestsForAnyGpuByMemory() {
        cluster.gpuKind("a10", "{'resourceName': 'volcano.sh/vgpu-number', 'memory': '20Gi', 'sharedBy': 10}")
                .add(vgpuNode("n", 20480, 20480));

        assertThat(run("j", pods(3).minAvailable(1).anyGpu(15))).containsExactlyInAnyOrder("n-0", "n-1");
        assertThat(run("small", pods(1).anyGpu(5))).hasSize(1);
        assertThat(cluster.pod("small-w-0").annotations.get(LEDGER)).endsWith(",NVIDIA,5120,0:");
        assertThat(cluster.advanceSeconds(2).queue("default").allocated).containsEntry("gpu.merapi.io/a10", 1750L);
    }

    @Test
    void theContractsCannotBeOnTogetherAndMistakesInTheArgumentsAreNamed() {
        assertThatThrownBy(() -> deviceshare("deviceshare.GPUNumberEnable: true"))
                .hasMessageContaining("deviceshare.VGPUEnable and deviceshare.GPUNumberEnable cannot be on together");
        assertThat(SchedulerConfigParser.parse(
                                SchedulerConfigs.withPlugin(
                                        "deviceshare, arguments: {deviceshare.GPUSharingEnable: true, deviceshare.SchedulePolicy: pack, deviceshare.GPUExclusiveRules: [{}]}"))
                        .warnings())
                .hasSize(3)
                .anyMatch(warning -> warning.contains("legacy GPU sharing"))
                .anyMatch(warning -> warning.contains("must be binpack or spread"))
                .anyMatch(warning -> warning.contains("has no labels"));
    }
}
