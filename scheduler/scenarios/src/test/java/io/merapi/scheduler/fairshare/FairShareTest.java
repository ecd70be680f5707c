package io.merapi.scheduler.fairshare;

import static io.merapi.scheduler.fixture.JobWrapper.job;
import static io.merapi.scheduler.fixture.NodeWrapper.GPU;
import static io.merapi.scheduler.fixture.NodeWrapper.node;
import static io.merapi.scheduler.fixture.QueueWrapper.queue;
import static io.merapi.scheduler.fixture.TaskWrapper.pods;
import static io.merapi.scheduler.fixture.TaskWrapper.task;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.scheduler.fixture.NodeWrapper;
import io.merapi.scheduler.fixture.PodWrapper;
import io.merapi.scheduler.fixture.SchedulerFixture;
import io.merapi.scheduler.fixture.TaskWrapper;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** How queues divide the cluster by weight and priority, and the order of the jobs within a queue. */
class FairShareTest {
    private static final String[] QUEUES = {"a", "b", "c", "d"};

    private final SchedulerFixture cluster = new SchedulerFixture();

    private void fourQueues() {
        cluster.add(
                queue("a").weight(4),
                queue("b").weight(3),
                queue("c").weight(2),
                queue("d").weight(1));
    }

    @Test
    void fourBusyQueuesShareByWeightAsNodesAppear() {
        fourQueues();
        Stream.of(QUEUES)
                .forEach(queue ->
                        cluster.add(job(queue, pods(20).minAvailable(1)).inQueue(queue)));
        cluster.runUntilIdle();
        IntStream.range(0, 5).forEach(index -> cluster.add(node("n" + index, 4)).runUntilIdle());
        assertThat(cluster.assertSteadyState().cpuUsedBy(QUEUES)).containsExactly(8L, 6L, 4L, 2L);
        assertThat(cluster.metrics().queues())
                .filteredOn(queue -> queue.name().length() == 1)
                .extracting(queue -> queue.deserved().get("cpu"))
                .containsExactly(8000L, 6000L, 4000L, 2000L);
    }

    @ParameterizedTest
    @CsvSource({"1,60", "60,1"})
    void sharesAreReachedThroughTurnoverAndThenKept(int jobs, int replicas) {
        fourQueues();
        cluster.addNodes(5, 4).delayWatches(new Random(1));
        for (String queue : List.of("d", "a", "b", "c")) {
            IntStream.range(0, jobs)
                    .forEach(index -> cluster.add(
                            job(queue + index, pods(replicas).minAvailable(1)).inQueue(queue)));
            cluster.advanceSeconds(1);
        }
        assertThat(cluster.cpuUsedBy(QUEUES)).containsExactly(0L, 0L, 0L, 20L);
        for (int wave = 0; wave < 2; wave++) {
            cluster.invariants().pods().stream()
                    .filter(PodWrapper::occupiesNode)
                    .toList()
                    .forEach(pod -> cluster.setPhase(pod, "Succeeded").runUntilIdle());
            assertThat(cluster.cpuUsedBy(QUEUES)).containsExactly(8L, 6L, 4L, 2L);
        }
    }

    @Test
    void oneGpuWantedByTwoQueuesIsUsed() {
        cluster.add(queue("a"), queue("b")).add(node("n", 8).with(GPU, 1));
        cluster.add(
                        job("a", pods(1).with(GPU, 1)).inQueue("a"),
                        job("b", pods(1).with(GPU, 1)).inQueue("b"))
                .assertSteadyState();
        assertThat(cluster.runningPods("a").size() + cluster.runningPods("b").size())
                .isEqualTo(1);
    }

    @Test
    void gpusAreSharedWholeByLargestRemainder() {
        fourQueues();
        Stream.of("a", "b", "c")
                .forEach(queue -> cluster.add(
                        job(queue, pods(4).minAvailable(1).with(GPU, 1)).inQueue(queue)));
        assertThat(cluster.add(node("n", 64).with(GPU, 4)).assertSteadyState().cpuUsedBy("a", "b", "c"))
                .containsExactly(2L, 1L, 1L);
    }

    @Test
    void whatAQueueDoesNotWantIsSharedByTheOthers() {
        fourQueues();
        cluster.addNodes(5, 4)
                .add(
                        job("a", pods(4).minAvailable(1)).inQueue("a"),
                        job("b", pods(20).minAvailable(1)).inQueue("b"),
                        job("d", pods(20).minAvailable(1)).inQueue("d"));
        assertThat(cluster.assertSteadyState().cpuUsedBy(QUEUES)).containsExactly(4L, 12L, 0L, 4L);
    }

    @Test
    void aShareThatItsQueueCannotUseIsLent() {
        cluster.add(queue("a").weight(9), queue("b"))
                .addNodes(2, 4)
                .addOtherSchedulersPod("n0", pods(1))
                .addOtherSchedulersPod("n1", pods(1));
        cluster.add(
                job("a", pods(1).cpu(4)).inQueue("a"),
                job("b", pods(8).minAvailable(1)).inQueue("b"));
        assertThat(cluster.assertSteadyState().cpuUsedBy("a", "b")).containsExactly(0L, 6L);
    }

    @Test
    void capacityThatNoQueueCanReachDoesNotSkewShares() {
        cluster.add(queue("a"), queue("b"))
                .add(
                        node("open", 12),
                        node("tainted", 100).tainted("control-plane"),
                        node("cordoned", 100).cordoned());
        cluster.add(
                job("a", pods(8).minAvailable(1)).inQueue("a"),
                job("b", pods(80).minAvailable(1)).inQueue("b"));
        assertThat(cluster.assertSteadyState().cpuUsedBy("a", "b")).containsExactly(6L, 6L);
    }

    @Test
    void useOfOnePoolDoesNotCostAQueueItsShareOfAnother() {
        cluster.add(queue("both").onNodeGroups("cpu", "gpu"), queue("gpu").onNodeGroups("gpu"))
                .add(node("c", 40).nodeGroup("cpu"))
                .add(job("bulk", pods(40)).inQueue("both"))
                .runUntilIdle();
        cluster.add(
                        job("x", pods(4).minAvailable(1).with(GPU, 1)).inQueue("both"),
                        job("y", pods(4).minAvailable(1).with(GPU, 1)).inQueue("gpu"))
                .runUntilIdle();
        cluster.add(node("g", 8).with(GPU, 4).nodeGroup("gpu")).assertSteadyState();
        assertThat(List.of(
                        cluster.runningPods("x").size(),
                        cluster.runningPods("y").size()))
                .containsExactly(2, 2);
    }

    @Test
    void aQueueOfHigherPriorityGoesFirst() {
        cluster.add(queue("a").weight(9), queue("b").priority(1))
                .addNodes(1, 4)
                .add(
                        job("a", pods(4).minAvailable(1)).inQueue("a"),
                        job("b", pods(4).minAvailable(1)).inQueue("b"));
        assertThat(cluster.assertSteadyState().cpuUsedBy("a", "b")).containsExactly(0L, 4L);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void theExampleOfTheDrfPaper(boolean behindAnotherJob) {
        NodeWrapper node = node("n", 9).with("memory", 18);
        if (behindAnotherJob) {
            cluster.add(node)
                    .add(job("blocker", pods(1).cpu(9).with("memory", 18)))
                    .runUntilIdle();
        }
        cluster.add(
                        job("a", pods(9).minAvailable(1).with("memory", 4)),
                        job("b", pods(9).minAvailable(1).cpu(3).with("memory", 1)))
                .advanceSeconds(30);
        cluster.add(node).completePods("blocker").assertSteadyState();
        assertThat(List.of(
                        cluster.runningPods("a").size(),
                        cluster.runningPods("b").size()))
                .containsExactly(3, 2);
    }

    @Test
    void higherPriorityGoesFirstThoughItCameLaterAndHasNoPodsYet() {
        cluster.addNodes(1, 10)
                .add(job("blocker", pods(10)))
                .runUntilIdle()
                .add(job("low", pods(1).cpu(2)))
                .advanceSeconds(5)
                .add(job("urgent", pods(9)).priority("high"))
                .advanceSeconds(5);
        assertThat(List.of(cluster.job("low").phase(), cluster.job("urgent").phase()))
                .containsExactly("Inqueue", "Pending");

        cluster.completePods("blocker").assertSteadyState();
        assertThat(cluster.runningPods("urgent")).hasSize(9);
        assertThat(cluster.runningPods("low")).isEmpty();
    }

    @Test
    void withinAJobThePodsOfHigherPriorityGoFirst() {
        cluster.add(job(
                                "j",
                                task("a", 2).minAvailable(0),
                                task("b", 2).minAvailable(0).spec(spec -> spec.withPriority(5)))
                        .minAvailable(1))
                .runUntilIdle()
                .addNodes(1, 2)
                .assertSteadyState();
        assertThat(cluster.runningPods("j")).extracting(pod -> pod.task.name).containsExactly("b", "b");
    }

    @Test
    void taskPriorityCountsBeforeThePodsExist() {
        cluster.addNodes(1, 2)
                .add(job(
                                "j",
                                task("a", 2).minAvailable(0),
                                task("z", 2).minAvailable(0).spec(spec -> spec.withPriority(5)))
                        .minAvailable(1))
                .assertSteadyState();
        assertThat(cluster.runningPods("j")).extracting(pod -> pod.task.name).containsExactly("z", "z");
    }

    @Test
    void aPriorityClassThatComesLaterReordersTheWaiting() {
        cluster.add(job("a", pods(1)), job("b", pods(1)).priority("late"))
                .advanceSeconds(5)
                .priorityClass("late", 7)
                .addNodes(1, 1)
                .runUntilIdle();
        assertThat(cluster.runningPods("b")).hasSize(1);
    }

    @Test
    void jobsOfVeryManyTasksShareNearlyEvenlyAndFillTheCluster() {
        Stream.of("a", "b")
                .forEach(name -> cluster.add(job(
                                name,
                                IntStream.range(0, 30)
                                        .mapToObj(index -> task("t" + index, 10))
                                        .toArray(TaskWrapper[]::new))
                        .minAvailable(1)));
        cluster.addNodes(4, 100).runUntilIdle();
        assertThat(cluster.runningPods("a").size())
                .isBetween(197, 203)
                .isEqualTo(400 - cluster.runningPods("b").size());
    }

    @Test
    void amongEqualsTheOlderJobGoesFirst() {
        cluster.add(job("z", pods(1)))
                .advanceSeconds(1)
                .add(job("a", pods(1)))
                .advanceSeconds(1)
                .addNodes(1, 1)
                .assertSteadyState();
        assertThat(cluster.runningPods("z")).hasSize(1);
    }
}
