package io.merapi.scheduler.plugins;

import static io.merapi.scheduler.fixture.JobWrapper.job;
import static io.merapi.scheduler.fixture.NodeWrapper.GPU;
import static io.merapi.scheduler.fixture.NodeWrapper.node;
import static io.merapi.scheduler.fixture.SchedulerConfigs.withPlugin;
import static io.merapi.scheduler.fixture.TaskWrapper.pods;
import static io.merapi.scheduler.fixture.Vgpus.cardsOf;
import static io.merapi.scheduler.fixture.Vgpus.vgpuNode;
import static io.merapi.scheduler.fixture.Vgpus.vgpuPods;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.scheduler.fixture.NodeWrapper;
import io.merapi.scheduler.fixture.PodWrapper;
import io.merapi.scheduler.fixture.SchedulerFixture;
import io.merapi.scheduler.fixture.TaskWrapper;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The fragmentation plugin in the built-in configuration: what it learns from recent pods, and what outweighs it. */
class FragmentationPluginTest {
    private final SchedulerFixture cluster = new SchedulerFixture();
    private int jobs;

    @ParameterizedTest
    @CsvSource({"1, four-free", "2, five-free", "3, four-free", "4, five-free"})
    void aPodDoesNotBreakUpTheGpusThatRecentPodsNeedTogether(int recentGpus, String expected) {
        addNodesWithFourAndFiveFreeGpus();
        createAndDelete(gpuPods(8, recentGpus));
        assertThat(place(gpuPods(1, 1))).containsExactly(expected);
    }

    @Test
    void aPodThatNeedsMuchCpuGoesWhereItStrandsNoGpu() {
        cluster.add(node("few-cpus", 16).with(GPU, 4), node("many-cpus", 64).with(GPU, 4));
        createAndDelete(gpuPods(8, 1).cpu(4));
        assertThat(place(gpuPods(1, 1).cpu(16))).containsExactly("many-cpus");
        assertThat(place(gpuPods(7, 1).cpu(4))).hasSize(7);
    }

    @Test
    void aPodThatCanRunAnywhereLeavesTheModelThatOthersAskFor() {
        cluster.add(
                node("a100", 64).with(GPU, 2).label("model", "a100"),
                node("t4", 64).with(GPU, 8).label("model", "t4"));
        assertThat(placeAndDelete(gpuPods(2, 1).nodeSelector("model", "a100"))).containsOnly("a100");
        assertThat(place(gpuPods(1, 1))).containsExactly("t4");
    }

    @ParameterizedTest
    @CsvSource({"4, 8", "15, 4", "16, 4"})
    void equalPodsFillOneNodeBeforeTheNextAlsoIfCpuRunsOutFirst(int cpus, int podsThatFit) {
        cluster.add(node("n0", 64).with(GPU, 8), node("n1", 64).with(GPU, 8));
        createAndDelete(gpuPods(8, 1).cpu(cpus));
        assertThat(place(gpuPods(podsThatFit, 1).cpu(cpus)))
                .hasSize(podsThatFit)
                .containsOnly("n0");
    }

    @Test
    void podsOfManySizesLeaveNodesEmptyAlthoughNoLargePodHasBeenSeen() {
        IntStream.range(0, 20)
                .forEach(index ->
                        cluster.add(node("n" + index, 64).with("memory", 512).with(GPU, 8)));
        var random = new Random(1);
        List<String> nodes = IntStream.range(0, 80)
                .mapToObj(_ -> place(gpuPods(1, 1).cpu(1 + random.nextInt(12)).with("memory", 1 + random.nextInt(90))))
                .flatMap(List::stream)
                .toList();
        assertThat(nodes).hasSize(80);
        assertThat(Set.copyOf(nodes)).hasSizeBetween(10, 12);
    }

    @Test
    void aVgpuPodTakesTheCardWhoseRestOtherPodsCanUse() {
        addCardsWith300And550Free();
        assertThat(placeOnCards(vgpuPods(1, 250))).containsExactly("n-0");
        assertThat(placeOnCards(vgpuPods(2, 300))).containsExactlyInAnyOrder("n-0", "n-1");
    }

    @Test
    void anExplicitDevicesharePolicyChoosesTheCard() {
        addCardsWith300And550Free();
        cluster.configure(withPlugin(
                "deviceshare, arguments: {deviceshare.VGPUEnable: true, deviceshare.SchedulePolicy: binpack}"));
        assertThat(placeOnCards(vgpuPods(1, 250))).containsExactly("n-1");
    }

    @Test
    void vgpuPodsLeaveUnusedCardsForThoseThatNeedAWholeOne() {
        cluster.add(vgpuNode("a", 1000, 1000), vgpuNode("b", 1000, 1000));
        createAndDelete(vgpuPods(8, 0));
        assertThat(placeOnCards(vgpuPods(10, 50))).hasSize(10).containsOnly("a-1");
    }

    @Test
    void aSmallVgpuPodLeavesALargeCardThatOthersNeed() {
        cluster.add(vgpuNode("large", 80_000), vgpuNode("small", 24_000));
        createAndDelete(vgpuPods(8, 40_000));
        assertThat(place(vgpuPods(1, 10_000))).containsExactly("small");
    }

    @Test
    void aPodOnAReplicaTakesTheNodeWhoseRestOtherPodsCanUse() {
        for (var booked : Map.of("30-free", 70, "55-free", 45).entrySet()) {
            cluster.add(node(booked.getKey(), 64)
                    .with("nvidia.com/gpu", 10)
                    .label("nvidia.com/gpu.replicas", "10")
                    .label("nvidia.com/gpu.memory", "102400"));
            assertThat(place(pods(1).partOfCard(booked.getValue())
                            .nodeSelector("kubernetes.io/hostname", booked.getKey())))
                    .hasSize(1);
        }
        createAndDelete(pods(30).partOfCard(30));
        createAndDelete(pods(10).partOfCard(25));
        assertThat(place(pods(1).partOfCard(25))).containsExactly("55-free");
    }

    @Test
    void nodesThatWereRankedBeforeAreRankedAgainAsThePodsChange() {
        addNodesWithFourAndFiveFreeGpus();
        assertThat(placeAndDelete(gpuPods(1, 1))).containsExactly("four-free");
        runElsewhere(gpuPods(8, 4));
        assertThat(placeAndDelete(gpuPods(1, 1))).containsExactly("five-free");
    }

    @Test
    void oldPodsAreForgotten() {
        addNodesWithFourAndFiveFreeGpus();
        createAndDelete(gpuPods(1000, 4));
        cluster.advanceSeconds(1);
        createAndDelete(gpuPods(2048, 1));
        assertThat(place(gpuPods(1, 1))).containsExactly("four-free");
    }

    @Test
    void aRestartedSchedulerLearnsFromThePodsThatExist() {
        addNodesWithFourAndFiveFreeGpus();
        runElsewhere(gpuPods(8, 4));
        cluster.restartScheduler().runUntilIdle();
        assertThat(place(gpuPods(1, 1))).containsExactly("five-free");
    }

    @Test
    void aPreferredNodeAffinityOutweighsIt() {
        addNodesWithFourAndFiveFreeGpus();
        createAndDelete(gpuPods(100, 4));
        assertThat(place(gpuPods(1, 1).withPodSpec("""
                        {'affinity': {'nodeAffinity': {'preferredDuringSchedulingIgnoredDuringExecution': [
                          {'weight': 1, 'preference': {'matchExpressions': [
                            {'key': 'kubernetes.io/hostname', 'operator': 'In', 'values': ['four-free']}]}}]}}}"""))).containsExactly("four-free");
    }

    @Test
    void aPreferNoScheduleTaintOutweighsIt() {
        addNodesWithFourAndFiveFreeGpus();
        createAndDelete(gpuPods(100, 4));
        NodeWrapper avoided = cluster.node("five-free").tainted("busy");
        avoided.taintEffect = "PreferNoSchedule";
        cluster.add(avoided);
        assertThat(place(gpuPods(1, 1))).containsExactly("four-free");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            {name: binpack}, {name: fragmentation}                                       | five-free
            {name: fragmentation}                                                        | five-free
            {name: binpack}                                                              | four-free
            {name: binpack}, {name: fragmentation, enableNodeOrder: false}               | four-free
            {name: binpack}, {name: fragmentation, arguments: {fragmentation.weight: 0}} | four-free
            {name: binpack, arguments: {binpack.weight: 10}}, {name: fragmentation}      | four-free
            """)
    void theConfigurationSaysWhetherItOrBinpackDecides(String plugins, String expected) {
        cluster.configure("{actions: allocate, tiers: [{plugins: [{name: nodeorder}, %s]}]}".formatted(plugins));
        addNodesWithFourAndFiveFreeGpus();
        createAndDelete(gpuPods(8, 4));
        assertThat(place(gpuPods(1, 1))).containsExactly(expected);
    }

    @Test
    void aRecentPodThatAsksForAHugeAmountDoesNotOutweighTheOthers() {
        cluster.add(node("few-cpus", 16).with(GPU, 4), node("many-cpus", 64).with(GPU, 4));
        createAndDelete(gpuPods(8, 1).cpu(4));
        createAndDelete(pods(1).with(GPU, Long.MAX_VALUE));
        createAndDelete(gpuPods(1, 1).cpu(1_000_000_000_000L));
        assertThat(place(gpuPods(1, 1).cpu(16))).containsExactly("many-cpus");
    }

    /** Binpack prefers the first for a pod of one GPU. That leaves space for one pod of four GPUs, and not for two. */
    private void addNodesWithFourAndFiveFreeGpus() {
        cluster.add(node("four-free", 64).with(GPU, 8), node("five-free", 64).with(GPU, 8))
                .addOtherSchedulersPod("four-free", gpuPods(1, 3))
                .addOtherSchedulersPod("four-free", gpuPods(1, 1))
                .addOtherSchedulersPod("five-free", gpuPods(1, 3));
    }

    /** A pod of 250 fits best on the second card. That leaves space for one pod of 300, and not for two. */
    private void addCardsWith300And550Free() {
        cluster.add(vgpuNode("n", 1000, 1000));
        assertThat(placeOnCards(vgpuPods(1, 700))).containsExactly("n-1");
        assertThat(placeOnCards(vgpuPods(1, 450))).containsExactly("n-0");
        createAndDelete(vgpuPods(30, 300));
        createAndDelete(vgpuPods(10, 250));
    }

    private List<String> placeOnCards(TaskWrapper task) {
        var _ = place(task);
        return cardsOf(cluster, "job-" + jobs);
    }

    private static TaskWrapper gpuPods(int replicas, int gpus) {
        return pods(replicas).with(GPU, gpus);
    }

    private void runElsewhere(TaskWrapper task) {
        cluster.add(node("elsewhere", 64).with(GPU, 32).tainted("dedicated"));
        for (int pod = 0; pod < task.replicas; pod++) {
            cluster.addOtherSchedulersPod("elsewhere", task);
        }
        cluster.runUntilIdle();
    }

    /** The pods are created whether or not they fit, so that the scheduler sees them. */
    private void createAndDelete(TaskWrapper task) {
        var job = job("recent-" + jobs++, task);
        List<PodWrapper> pods = IntStream.range(0, task.replicas)
                .mapToObj(index -> cluster.createPod(job, task, index))
                .toList();
        cluster.runUntilIdle();
        pods.forEach(cluster::delete);
        cluster.runUntilIdle();
    }

    private List<String> place(TaskWrapper task) {
        String name = "job-" + ++jobs;
        return cluster.add(job(name, task)).runUntilIdle().nodesOf(name);
    }

    private List<String> placeAndDelete(TaskWrapper task) {
        List<String> nodes = place(task);
        cluster.deleteJob("job-" + jobs).runUntilIdle();
        return nodes;
    }
}
