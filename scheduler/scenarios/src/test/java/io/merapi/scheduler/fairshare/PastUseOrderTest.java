package io.merapi.scheduler.fairshare;

import static io.merapi.scheduler.fixture.JobWrapper.job;
import static io.merapi.scheduler.fixture.MixedGpuCluster.NVIDIA;
import static io.merapi.scheduler.fixture.NodeWrapper.GPU;
import static io.merapi.scheduler.fixture.NodeWrapper.node;
import static io.merapi.scheduler.fixture.QueueWrapper.queue;
import static io.merapi.scheduler.fixture.SchedulerConfigs.WITH_CAPACITY_PLUGIN;
import static io.merapi.scheduler.fixture.SchedulerConfigs.WITH_PREEMPTION;
import static io.merapi.scheduler.fixture.SchedulerConfigs.withPlugin;
import static io.merapi.scheduler.fixture.SchedulerConfigs.withoutFairshare;
import static io.merapi.scheduler.fixture.TaskWrapper.pods;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.scheduler.config.SchedulerConfig;
import io.merapi.scheduler.fixture.JobWrapper;
import io.merapi.scheduler.fixture.SchedulerFixture;
import io.merapi.scheduler.fixture.TaskWrapper;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The rules by which past use orders queues, their reservations and reclaim. The queue "heavy" has used more. */
class PastUseOrderTest {
    private static final int MINUTE = 60;
    private static final int HOUR = 3600;
    private static final int DAY = 24 * HOUR;
    private static final String BEHIND = "queues that have used less for their weight go first";

    /** The higher weight would put "heavy" first if past use did not count. */
    private final SchedulerFixture cluster =
            new SchedulerFixture().add(queue("heavy").weight(2), queue("light"));

    private static TaskWrapper gpus(int count) {
        return pods(count).with(GPU, 1);
    }

    private static String withArguments(String arguments) {
        return withPlugin(withoutFairshare(SchedulerConfig.BUILT_IN), "fairshare, arguments: {" + arguments + "}");
    }

    private void hasUsed(String queue, TaskWrapper task, int seconds) {
        cluster.add(job("past", task).inQueue(queue).runsFor(seconds))
                .advanceSeconds(seconds + 1)
                .deleteJob("past")
                .runUntilIdle();
    }

    /** Each queue submits a job named after it, at the same moment. Returns those that start. */
    private List<String> race(TaskWrapper task) {
        cluster.add(job("heavy", task).inQueue("heavy"), job("light", task).inQueue("light"))
                .advanceSeconds(1);
        return Stream.of("heavy", "light").filter(this::runs).toList();
    }

    private boolean runs(String job) {
        return !cluster.runningPods(job).isEmpty();
    }

    private void oneGpuThatHeavyHasUsed() {
        cluster.add(node("n", 8).with(GPU, 1));
        hasUsed("heavy", gpus(1), 10 * HOUR);
    }

    @ParameterizedTest
    @ValueSource(strings = {"proportion", "capacity"})
    void theQueueThatHasUsedLessGoesFirst(String plugin) {
        cluster.configure(plugin.equals("capacity") ? WITH_CAPACITY_PLUGIN : WITH_PREEMPTION);
        oneGpuThatHeavyHasUsed();

        assertThat(race(gpus(1))).containsExactly("light");
        assertThat(cluster.assertSteadyState().evictions()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
                                                    | light
            fairshare.targetQueues: "light, heavy"  | light
            fairshare.targetQueues: light           | heavy
            fairshare.resourceKey: amd.com/gpu      | light
            fairshare.resourceKey: nvidia.com/gpu   | heavy
            """)
    void theArgumentsChooseTheQueuesAndTheResource(String arguments, String first) {
        cluster.configure(withArguments(arguments == null ? "" : arguments));
        oneGpuThatHeavyHasUsed();

        assertThat(race(gpus(1))).containsExactly(first);
    }

    @Test
    void theSwitchLeavesQueuesToTheOtherPlugins() {
        cluster.configure(withPlugin(withoutFairshare(SchedulerConfig.BUILT_IN), "fairshare, enableQueueOrder: false"));
        oneGpuThatHeavyHasUsed();

        assertThat(race(gpus(1))).containsExactly("heavy");
    }

    @ParameterizedTest
    @CsvSource({"60,heavy", "10080,light"})
    void oldUseCountsLessByTheHalfLife(int minutes, String first) {
        cluster.configure(withArguments("fairshare.halfLifeMinutes: '" + minutes + "'"));
        oneGpuThatHeavyHasUsed();
        hasUsed("light", gpus(1), 2 * HOUR);

        assertThat(race(gpus(1))).containsExactly(first);
    }

    @Test
    void aQueuesPriorityComesFirst() {
        cluster.add(queue("heavy").priority(1));
        oneGpuThatHeavyHasUsed();

        assertThat(race(gpus(1))).containsExactly("heavy");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void whatAQueueIsGuaranteedOrDeservesComesFirst(boolean deserved) {
        cluster.configure(WITH_CAPACITY_PLUGIN)
                .add(deserved ? queue("heavy").deserved(GPU, 1) : queue("heavy").guarantee(GPU, 1));
        oneGpuThatHeavyHasUsed();

        assertThat(race(gpus(1))).containsExactly("heavy");
        assertThat(cluster.evictions()).isEmpty();
    }

    @Test
    void gpusOfAllVendorsCountTogether() {
        cluster.add(node("nvidia", 8).with(NVIDIA, 1), node("amd", 8).with(GPU, 1));
        hasUsed("heavy", pods(1).with(NVIDIA, 1), 10 * HOUR);

        assertThat(race(gpus(1))).containsExactly("light");
    }

    @Test
    void jobsWithoutGpusGoByTheCpuUsedOnNodesWithoutGpus() {
        cluster.add(node("gpu", 8).with(GPU, 1).tainted("gpu"), node("cpu", 4));
        hasUsed("heavy", pods(1).cpu(4), HOUR);
        hasUsed("light", gpus(1).cpu(8).tolerating("gpu"), 10 * HOUR);

        assertThat(race(pods(1).cpu(4))).containsExactly("light");
    }

    @Test
    void aQueueThatHasUsedMuchStillGetsWhatOthersLeave() {
        cluster.add(node("n", 8).with(GPU, 4));
        hasUsed("heavy", gpus(4), DAY);

        cluster.add(
                        job("heavy", gpus(4).minAvailable(1)).inQueue("heavy"),
                        job("light", gpus(1)).inQueue("light"))
                .advanceSeconds(1);

        assertThat(cluster.runningPods("heavy")).hasSize(3);
    }

    @Test
    void aTurnIsNotReclaimedForADay() {
        cluster.configure(WITH_PREEMPTION);
        oneGpuThatHeavyHasUsed();
        race(gpus(1));

        cluster.advanceSeconds(12 * HOUR).restartScheduler().advanceSeconds(11 * HOUR);
        assertThat(cluster.evictions()).isEmpty();

        cluster.advanceSeconds(HOUR + MINUTE);
        assertThat(runs("heavy")).isTrue();
        assertThat(cluster.advanceSeconds(7 * DAY).evictedPods()).containsExactly("light-w-0");
    }

    @Test
    void idleCapacityThatWasBorrowedIsReclaimedAtOnce() {
        cluster.configure(WITH_PREEMPTION);
        oneGpuThatHeavyHasUsed();
        cluster.add(job("light", gpus(1)).inQueue("light")).advanceSeconds(MINUTE);

        cluster.add(job("heavy", gpus(1).minAvailable(1)).inQueue("heavy")).advanceSeconds(1);

        assertThat(cluster.evictedPods()).containsExactly("light-w-0");
    }

    @Test
    void aServiceReclaimsItsShareWhateverItHasUsed() {
        cluster.configure(WITH_PREEMPTION);
        oneGpuThatHeavyHasUsed();
        race(gpus(1));
        cluster.deleteJob("heavy");

        cluster.add(job("serve", gpus(1).spec(spec -> spec.withRestartPolicy("Always")))
                        .inQueue("heavy")
                        .owner(JobWrapper.PodOwner.CREATES_PODS_AT_ONCE))
                .advanceSeconds(1);

        assertThat(runs("serve")).isTrue();
    }

    @Test
    void aQueueThatSubmitsOneJobAtATimeDoesNotEvictTheOthersTurn() {
        cluster.configure(WITH_PREEMPTION).add(node("n", 8).with(GPU, 1));
        cluster.add(job("first", gpus(1)).inQueue("heavy").runsFor(HOUR)).advanceSeconds(1);
        cluster.add(job("light", gpus(1)).inQueue("light").runsFor(HOUR)).advanceSeconds(HOUR + 10);

        cluster.add(job("second", gpus(1)).inQueue("heavy")).advanceSeconds(HOUR);

        assertThat(cluster.job("light").phase()).isEqualTo("Completed");
        assertThat(runs("second")).isTrue();
        assertThat(cluster.evictions()).isEmpty();
    }

    @Test
    void aLargeGangGetsNoReservationWhileItIsAnotherQueuesTurn() {
        cluster.add(node("n", 8).with(GPU, 4));
        hasUsed("heavy", gpus(4), DAY);
        var demand = new SteadyDemand(cluster).add("light", 1, 4, Duration.ofHours(1));
        demand.run(Duration.ofHours(1));
        cluster.add(job("large", gpus(4)).inQueue("heavy"));

        demand.run(Duration.ofHours(9));
        assertThat(runs("large")).isFalse();
        assertThat(demand.utilisation(4)).isEqualTo(1);

        demand.run(Duration.ofHours(5));
        assertThat(runs("large")).isTrue();
    }

    @Test
    void aGangReservesTheNodesOfTheQueueWhoseSmallJobsWouldKeepThem() {
        cluster.add(queue("other")).add(node("whole", 8).with(GPU, 4));
        cluster.add(job("other", pods(1).with(GPU, 4)).inQueue("other")).runUntilIdle();
        cluster.add(node("divided", 8).with(GPU, 4));
        var demand = new SteadyDemand(cluster).add("heavy", 1, 4, Duration.ofMinutes(30));
        demand.run(Duration.ofMinutes(30));

        cluster.add(job("large", pods(1).with(GPU, 4)).inQueue("light"));
        demand.run(Duration.ofHours(1));

        assertThat(cluster.nodesOf("large")).containsExactly("divided");
    }

    @Test
    void aQueueThatCannotUseItsTurnPutsOffAReservationForOnlySixHours() {
        cluster.add(
                        node("taken", 8).with(GPU, 1).label("disk", "ssd"),
                        node("n", 8).with(GPU, 4))
                .add(queue("other"));
        hasUsed("heavy", gpus(4), HOUR);
        cluster.addOtherSchedulersPod("taken", gpus(1));
        hasUsed("other", gpus(4), DAY);
        var demand = new SteadyDemand(cluster).add("other", 1, 4, Duration.ofHours(1));
        demand.run(Duration.ofHours(1));
        cluster.add(job("stuck", gpus(1).nodeSelector("disk", "ssd")).inQueue("light"));
        cluster.add(job("large", gpus(4)).inQueue("heavy"));

        demand.run(Duration.ofHours(8));

        assertThat(runs("large")).isTrue();
    }

    @Test
    void theMessageSaysSoWhileAQueueThatHasUsedLessWaitsAndDecayCausesNoWrite() {
        oneGpuThatHeavyHasUsed();
        race(gpus(1));
        assertThat(cluster.job("heavy").message()).doesNotContain(BEHIND);

        cluster.add(job("next", gpus(1)).inQueue("light")).advanceSeconds(HOUR);
        assertThat(cluster.job("heavy").message()).contains(BEHIND);
        assertThat(cluster.job("next").message()).doesNotContain(BEHIND);
        assertThat(cluster.effectsOf(() -> cluster.advanceSeconds(30 * DAY))).isEmpty();

        cluster.deleteJob("next").advanceSeconds(1);
        assertThat(cluster.job("heavy").message()).doesNotContain(BEHIND);
    }
}
