package io.merapi.scheduler.userlimits;

import static io.merapi.scheduler.fixture.JobWrapper.job;
import static io.merapi.scheduler.fixture.NodeWrapper.GPU;
import static io.merapi.scheduler.fixture.NodeWrapper.node;
import static io.merapi.scheduler.fixture.QueueWrapper.queue;
import static io.merapi.scheduler.fixture.TaskWrapper.pods;
import static io.merapi.scheduler.fixture.TaskWrapper.task;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.Keys;
import io.merapi.api.queuepolicy.QueuePolicy;
import io.merapi.scheduler.config.SchedulerConfig;
import io.merapi.scheduler.fixture.JobWrapper;
import io.merapi.scheduler.fixture.JobWrapper.PodOwner;
import io.merapi.scheduler.fixture.SchedulerConfigs;
import io.merapi.scheduler.fixture.SchedulerFixture;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A QueuePolicy's perUser limits hold on every path, and a user at a limit is in nobody's way. */
class UserLimitsTest {
    private final SchedulerFixture cluster =
            new SchedulerFixture().add(node("n", 64).with(GPU, 8));

    private static JobWrapper gpus(String name, String user, int count) {
        return job(name, pods(count).with(GPU, 1)).submittedBy(user);
    }

    private SchedulerFixture limitGpus(int count) {
        return cluster.queuePolicy("default", "{'perUser': {'capability': {'merapi.io/gpu': %d}}}".formatted(count));
    }

    private SchedulerFixture limitJobs(int count) {
        return cluster.queuePolicy("default", "{'perUser': {'maxRunningJobs': %d}}".formatted(count));
    }

    private List<String> running() {
        return cluster.jobNames().stream()
                .filter(name -> !cluster.runningPods(name).isEmpty())
                .toList();
    }

    @ParameterizedTest
    @EnumSource(names = {"CONTROLLER", "CREATES_PODS_AT_ONCE"})
    void aUserRunsNoMoreJobsThanAllowed(PodOwner owner) {
        limitJobs(2);
        Stream.of("a1", "a2", "a3", "a4", "b1")
                .forEach(name -> cluster.add(gpus(name, name.substring(0, 1), 1).owner(owner)));
        cluster.runUntilIdle();

        assertThat(running()).containsExactly("a1", "a2", "b1");
        assertThat(cluster.job("a3").reason()).isEqualTo("UserAtLimit");
        assertThat(cluster.job("a3").message())
                .contains(
                        "waiting for other work of user \"a\" to end: QueuePolicy \"default\" allows each user 2 running jobs");
        cluster.assertSteadyState().completePods("a1").runUntilIdle();
        assertThat(running()).containsExactly("a2", "a3", "b1");
    }

    @Test
    void extraPodsStopAtTheCapability() {
        limitGpus(3)
                .add(job("elastic", pods(8).with(GPU, 1).minAvailable(1)).submittedBy("a"))
                .runUntilIdle();
        assertThat(cluster.runningPods("elastic")).hasSize(3);

        limitGpus(5).runUntilIdle();
        assertThat(cluster.runningPods("elastic")).hasSize(5);
        cluster.delete(QueuePolicy.class, "default").runUntilIdle();
        assertThat(cluster.runningPods("elastic")).hasSize(8);
    }

    @Test
    void aPodThatIsWithinTheLimitPassesOneOfItsGangThatIsNot() {
        limitGpus(1)
                .add(job(
                                "mixed",
                                task("gpu", 3).with(GPU, 1).minAvailable(1),
                                task("tail", 3).minAvailable(0))
                        .submittedBy("a"));

        assertThat(cluster.runUntilIdle().runningPods("mixed")).hasSize(4);
    }

    @Test
    void partsOfASharedCardCountAsParts() {
        cluster.deleteNode("n")
                .add(node("s", 64).sharedCards(1, 64, 8), node("t", 64).sharedCards(1, 64, 8));
        limitGpus(1)
                .add(job("elastic", pods(8).minAvailable(1).anyGpu(16)).submittedBy("a"))
                .advanceSeconds(15);

        assertThat(cluster.runningPods("elastic")).hasSize(4);
    }

    @Test
    void aPolicyCoversTheQueuesBelowItTogether() {
        cluster.add(queue("team"), queue("red").parent("team"), queue("blue").parent("team"))
                .queuePolicy("team", "{'perUser': {'capability': {'cpu': 3}}}")
                .add(gpus("outside", "a", 3), gpus("red", "a", 2).inQueue("red"))
                .runUntilIdle()
                .add(gpus("blue", "a", 2).inQueue("blue"))
                .runUntilIdle();

        assertThat(running()).containsExactlyInAnyOrder("outside", "red");
        assertThat(cluster.job("blue").message()).contains("QueuePolicy \"team\" allows each user 3 cpu");
        assertThat(cluster.explain("blue").holders())
                .extracting(holder -> holder.ref().name())
                .containsExactly("red");
        assertThat(cluster.completePods("red").runUntilIdle().runningPods("blue"))
                .hasSize(2);
    }

    @Test
    void placeholdersAndTerminatingPodsCount() {
        limitGpus(2)
                .add(gpus("first", "a", 2).podCreationPaused(), gpus("second", "a", 1))
                .runUntilIdle();
        assertThat(cluster.job("second").reason()).isEqualTo("UserAtLimit");

        cluster.resumePodCreation("first").advanceSeconds(1);
        cluster.runningPods("first").forEach(cluster::terminate);
        cluster.deletePodGroup("first").restartScheduler().advanceSeconds(5);
        assertThat(cluster.runningPods("second")).isEmpty();
        assertThat(cluster.removeTerminatingPods().runUntilIdle().runningPods("second"))
                .hasSize(1);
    }

    @Test
    void aJobThatCanNeverFitSaysSoAndBlocksNoFifoQueue() {
        cluster.add(queue("default").fifo());
        limitGpus(2)
                .add(gpus("large", "a", 3))
                .advanceSeconds(1)
                .add(gpus("small", "a", 1))
                .runUntilIdle();

        assertThat(cluster.job("large").reason()).isEqualTo("ExceedsUserLimit");
        assertThat(cluster.job("large").message())
                .contains("it needs 3 merapi.io/gpu, but QueuePolicy \"default\" allows each user 2 merapi.io/gpu");
        assertThat(cluster.job("large").phase()).isEqualTo("Pending");
        assertThat(running()).containsExactly("small");
    }

    @Test
    void aUserAtALimitBlocksNoFifoQueueAndReservesNothing() {
        cluster.add(queue("default").fifo());
        limitJobs(1)
                .add(gpus("first", "a", 1))
                .runUntilIdle()
                .add(gpus("gang", "a", 8).priority("high"))
                .advanceSeconds(3600);
        cluster.add(gpus("other", "b", 7)).runUntilIdle();

        assertThat(cluster.job("gang").annotations).doesNotContainKey(Keys.HOLD);
        assertThat(running()).containsExactly("first", "other");
    }

    @Test
    void aReservationEndsWhenItsUserComesToALimit() {
        limitJobs(1)
                .add(node("cpus", 1))
                .add(gpus("other", "b", 7))
                .runUntilIdle()
                .add(gpus("gang", "a", 8))
                .advanceSeconds(700);
        assertThat(cluster.job("gang").annotations).containsKey(Keys.HOLD);

        cluster.add(job("urgent", pods(1)).submittedBy("a").priority("high")).runUntilIdle();
        assertThat(cluster.job("gang").reason()).isEqualTo("UserAtLimit");
        assertThat(cluster.job("gang").annotations).doesNotContainKey(Keys.HOLD);
    }

    @Test
    void backfillKeepsToTheLimit() {
        limitJobs(1).add(gpus("long", "b", 4).runningEstimate(3600)).runUntilIdle();
        cluster.add(gpus("gang", "c", 8)).advanceSeconds(700);
        cluster.add(queue("short").parent("root")).queuePolicy("short", "{'perUser': {'maxRunningJobs': 1}}");
        cluster.add(
                gpus("a1", "a", 1).inQueue("short").runningEstimate(60),
                gpus("a2", "a", 1).inQueue("short").runningEstimate(60));

        cluster.runUntilIdle();
        assertThat(running()).containsExactlyInAnyOrder("long", "a1");
        assertThat(cluster.job("a1").annotations.get(Keys.HOLD)).contains("backfill");
    }

    @ParameterizedTest
    @ValueSource(strings = {"default", "other"})
    void nobodyIsEvictedForWhatAUserMayNotHave(String victimsQueue) {
        cluster.configure(SchedulerConfigs.WITH_PREEMPTION).add(queue("other"));
        IntStream.range(0, 8)
                .forEach(index ->
                        cluster.add(gpus("victim-" + index, "user-" + index, 1).inQueue(victimsQueue)));
        limitGpus(2).runUntilIdle();

        cluster.add(job("elastic", pods(4).with(GPU, 1).minAvailable(2))
                        .submittedBy("a")
                        .priority("high"))
                .advanceSeconds(60);
        cluster.add(gpus("more", "a", 1).priority("high")).advanceSeconds(3600);

        assertThat(cluster.runningPods("elastic")).hasSize(2);
        assertThat(cluster.evictedPods()).hasSize(2);
        assertThat(cluster.job("more").reason()).isEqualTo("UserAtLimit");
    }

    @Test
    void autoscalersSeeNoMorePodsThanTheUserMayRun() {
        limitJobs(2);
        Stream.of("a1", "a2", "a3")
                .forEach(name -> cluster.add(
                        job(name, pods(1).nodeSelector("pool", "none-yet")).submittedBy("a")));
        cluster.add(gpus("b1", "b", 1), gpus("b2", "b", 1)).runUntilIdle();
        cluster.add(job("b3", pods(1).nodeSelector("pool", "none-yet"))
                .submittedBy("b")
                .owner(PodOwner.CREATES_PODS_AT_ONCE));
        cluster.advanceSeconds(5);

        assertThat(Stream.of("a1", "a2", "a3").map(name -> cluster.podsOf(name).size()))
                .containsExactly(1, 1, 0);
        assertThat(cluster.job("b3").reason()).isEqualTo("UserAtLimit");
    }

    @Test
    void aNewLimitEndsNoRunEvenIfAPodIsLost() {
        cluster.configure(SchedulerConfigs.WITH_PREEMPTION)
                .add(gpus("first", "a", 4), gpus("second", "a", 2))
                .advanceSeconds(60);
        cluster.queuePolicy("default", "{'perUser': {'maxRunningJobs': 1, 'capability': {'merapi.io/gpu': 1}}}");
        cluster.add(gpus("third", "a", 1)).advanceSeconds(60);

        cluster.delete(cluster.runningPods("first").getFirst()).advanceSeconds(3600);

        assertThat(cluster.evictedPods()).isEmpty();
        assertThat(Stream.of("first", "second", "third")
                        .map(name -> cluster.runningPods(name).size()))
                .containsExactly(4, 2, 0);
    }

    @Test
    void aGangThatDropsPodsCannotTakeThemBackPastTheLimit() {
        JobWrapper first = gpus("first", "a", 3).owner(PodOwner.CREATES_NO_PODS);
        limitGpus(3).add(first);
        IntStream.range(0, 3).forEach(index -> cluster.createPod(first, first.tasks.getFirst(), index));
        cluster.advanceSeconds(60)
                .delete(cluster.pod(cluster.runningPods("first").getLast().name))
                .advanceSeconds(60);
        cluster.add(gpus("second", "a", 1).owner(PodOwner.CREATES_PODS_AT_ONCE)).advanceSeconds(700);
        assertThat(cluster.runningPods("second")).hasSize(1);

        cluster.createPod(first, first.tasks.getFirst(), 2);
        assertThat(cluster.advanceSeconds(5).runningPods("first")).hasSize(2);
    }

    @Test
    void aUsersSmallJobsDoNotStarveTheirLargeOne() {
        limitGpus(4)
                .add(gpus("small-0", "a", 1).runsFor(600))
                .advanceSeconds(1)
                .add(gpus("large", "a", 4))
                .advanceSeconds(299);
        for (int index = 1; index < 6; index++) {
            cluster.add(gpus("small-" + index, "a", 1).runsFor(600)).advanceSeconds(300);
        }

        assertThat(running()).containsExactly("large");
    }

    @Test
    void theEnqueueGateStopsAUserAtAnEqualShareWhileAnotherWaits() {
        cluster.configure(SchedulerConfig.BUILT_IN.replaceFirst(
                "- name: fairshare\n(    .*\n)*",
                "- {name: fairshare, arguments: {fairshare.enableEnqueueGate: true}}\n"));
        // By past use alone, all of user a's jobs would go first.
        cluster.add(gpus("past", "b", 8)).advanceSeconds(24 * 3600);
        IntStream.range(0, 8).forEach(index -> cluster.add(gpus("a" + index, "a", 1)));
        IntStream.range(0, 3).forEach(index -> cluster.add(gpus("b" + index, "b", 1)));
        cluster.runUntilIdle().completePods("past").runUntilIdle();

        assertThat(running()).contains("b0", "b1", "b2").hasSize(8);
        cluster.add(gpus("b3", "b", 1)).runUntilIdle().completePods("a0").runUntilIdle();
        assertThat(running()).contains("b3");
        assertThat(cluster.job("a5").phase()).isEqualTo("Pending");

        cluster.add(gpus("b4", "b", 2)).runUntilIdle().completePods("b0").runUntilIdle();
        assertThat(cluster.job("a5").reason()).isEqualTo("UserAtShare");
        assertThat(running()).hasSize(7);

        cluster.deleteJob("b4").runUntilIdle();
        assertThat(running()).contains("a5").hasSize(8);
    }
}
