package io.merapi.scheduler.plugins;

import static io.merapi.scheduler.fixture.JobWrapper.job;
import static io.merapi.scheduler.fixture.NodeWrapper.GPU;
import static io.merapi.scheduler.fixture.NodeWrapper.node;
import static io.merapi.scheduler.fixture.TaskWrapper.pods;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.scheduler.fixture.NodeWrapper;
import io.merapi.scheduler.fixture.PodWrapper;
import io.merapi.scheduler.fixture.SchedulerFixture;
import io.merapi.scheduler.fixture.TaskWrapper;
import java.util.List;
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
        addNodesWithFourAndFiveFreeGpus();
        createAndDelete(gpuPods(8, 4));
        createAndDelete(pods(1).with(GPU, Long.MAX_VALUE).cpu(1_000_000_000_000L));
        assertThat(place(gpuPods(1, 1))).containsExactly("five-free");
    }

    /** Binpack prefers the first for a pod of one GPU. That leaves space for one pod of four GPUs, and not for two. */
    private void addNodesWithFourAndFiveFreeGpus() {
        cluster.add(node("four-free", 64).with(GPU, 8), node("five-free", 64).with(GPU, 8))
                .addOtherSchedulersPod("four-free", gpuPods(1, 3))
                .addOtherSchedulersPod("four-free", gpuPods(1, 1))
                .addOtherSchedulersPod("five-free", gpuPods(1, 3));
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
