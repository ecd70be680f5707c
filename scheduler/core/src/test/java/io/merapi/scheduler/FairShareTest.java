package io.merapi.scheduler;

import static io.merapi.scheduler.scenario.SimJob.job;
import static io.merapi.scheduler.scenario.SimNode.GPU;
import static io.merapi.scheduler.scenario.SimNode.node;
import static io.merapi.scheduler.scenario.SimQueue.queue;
import static io.merapi.scheduler.scenario.SimTask.pods;
import static io.merapi.scheduler.scenario.SimTask.task;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.scheduler.facts.Change;
import io.merapi.scheduler.scenario.SimNode;
import io.merapi.scheduler.scenario.SimPod;
import io.merapi.scheduler.scenario.SimTask;
import io.merapi.scheduler.scenario.World;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class FairShareTest {
    private static final String[] QUEUES = {"a", "b", "c", "d"};

    private final World world = new World();

    private void fourQueues() {
        world.add(
                queue("a").weight(4),
                queue("b").weight(3),
                queue("c").weight(2),
                queue("d").weight(1));
    }

    @Test
    void fourBusyQueuesShareByWeightAsNodesAppear() {
        fourQueues();
        Stream.of(QUEUES).forEach(queue -> world.add(job(queue, pods(20).min(1)).in(queue)));
        world.settle();
        IntStream.range(0, 5).forEach(index -> world.add(node("n" + index, 4)).settle());
        assertThat(world.staysQuiet().cpuOf(QUEUES)).containsExactly(8L, 6L, 4L, 2L);
        assertThat(world.overview().queues())
                .filteredOn(queue -> queue.name().length() == 1)
                .extracting(queue -> queue.deserved().get("cpu"))
                .containsExactly(8000L, 6000L, 4000L, 2000L);
    }

    @ParameterizedTest
    @CsvSource({"1,60", "60,1"})
    void sharesAreReachedThroughTurnoverAndThenKept(int jobs, int replicas) {
        fourQueues();
        world.nodes(5, 4).lag(new Random(1));
        for (String queue : List.of("d", "a", "b", "c")) {
            IntStream.range(0, jobs)
                    .forEach(index ->
                            world.add(job(queue + index, pods(replicas).min(1)).in(queue)));
            world.after(1);
        }
        assertThat(world.cpuOf(QUEUES)).containsExactly(0L, 0L, 0L, 20L);
        for (int wave = 0; wave < 2; wave++) {
            world.promises().pods().stream()
                    .filter(SimPod::takesRoom)
                    .toList()
                    .forEach(pod -> world.end(pod, "Succeeded").settle());
            assertThat(world.cpuOf(QUEUES)).containsExactly(8L, 6L, 4L, 2L);
        }
    }

    @Test
    void oneGpuWantedByTwoQueuesIsUsed() {
        world.add(queue("a"), queue("b")).add(node("n", 8).with(GPU, 1));
        world.add(
                        job("a", pods(1).with(GPU, 1)).in("a"),
                        job("b", pods(1).with(GPU, 1)).in("b"))
                .staysQuiet();
        assertThat(world.running("a").size() + world.running("b").size()).isEqualTo(1);
    }

    @Test
    void gpusAreSharedWholeByLargestRemainder() {
        fourQueues();
        Stream.of("a", "b", "c")
                .forEach(queue ->
                        world.add(job(queue, pods(4).min(1).with(GPU, 1)).in(queue)));
        assertThat(world.add(node("n", 64).with(GPU, 4)).staysQuiet().cpuOf("a", "b", "c"))
                .containsExactly(2L, 1L, 1L);
    }

    @Test
    void whatAQueueDoesNotWantIsSharedByTheOthers() {
        fourQueues();
        world.nodes(5, 4)
                .add(
                        job("a", pods(4).min(1)).in("a"),
                        job("b", pods(20).min(1)).in("b"),
                        job("d", pods(20).min(1)).in("d"));
        assertThat(world.staysQuiet().cpuOf(QUEUES)).containsExactly(4L, 12L, 0L, 4L);
    }

    @Test
    void aShareThatItsQueueCannotUseIsLent() {
        world.add(queue("a").weight(9), queue("b"))
                .nodes(2, 4)
                .foreignPod("n0", pods(1))
                .foreignPod("n1", pods(1));
        world.add(job("a", pods(1).cpu(4)).in("a"), job("b", pods(8).min(1)).in("b"));
        assertThat(world.staysQuiet().cpuOf("a", "b")).containsExactly(0L, 6L);
    }

    @Test
    void roomThatNoQueueCanReachDoesNotSkewShares() {
        world.add(queue("a"), queue("b"))
                .add(
                        node("open", 12),
                        node("tainted", 100).tainted("control-plane"),
                        node("cordoned", 100).cordoned());
        world.add(job("a", pods(8).min(1)).in("a"), job("b", pods(80).min(1)).in("b"));
        assertThat(world.staysQuiet().cpuOf("a", "b")).containsExactly(6L, 6L);
    }

    @Test
    void useOfOnePoolDoesNotCostAQueueItsShareOfAnother() {
        world.add(queue("both").on("cpu", "gpu"), queue("gpu").on("gpu"))
                .add(node("c", 40).group("cpu"))
                .add(job("bulk", pods(40)).in("both"))
                .settle();
        world.add(
                        job("x", pods(4).min(1).with(GPU, 1)).in("both"),
                        job("y", pods(4).min(1).with(GPU, 1)).in("gpu"))
                .settle();
        world.add(node("g", 8).with(GPU, 4).group("gpu")).staysQuiet();
        assertThat(List.of(world.running("x").size(), world.running("y").size()))
                .containsExactly(2, 2);
    }

    @Test
    void aQueueOfHigherPriorityGoesFirst() {
        world.add(queue("a").weight(9), queue("b").priority(1))
                .nodes(1, 4)
                .add(job("a", pods(4).min(1)).in("a"), job("b", pods(4).min(1)).in("b"));
        assertThat(world.staysQuiet().cpuOf("a", "b")).containsExactly(0L, 4L);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void theExampleOfTheDrfPaper(boolean behindAnotherJob) {
        SimNode node = node("n", 9).with("memory", 18);
        if (behindAnotherJob) {
            world.add(node)
                    .add(job("blocker", pods(1).cpu(9).with("memory", 18)))
                    .settle();
        }
        world.add(
                        job("a", pods(9).min(1).with("memory", 4)),
                        job("b", pods(9).min(1).cpu(3).with("memory", 1)))
                .after(30);
        world.add(node).finish("blocker").staysQuiet();
        assertThat(List.of(world.running("a").size(), world.running("b").size()))
                .containsExactly(3, 2);
    }

    @Test
    void higherPriorityGoesFirstThoughItCameLaterAndHasNoPodsYet() {
        world.nodes(1, 10)
                .add(job("blocker", pods(10)))
                .settle()
                .add(job("low", pods(1).cpu(2)))
                .after(5)
                .add(job("urgent", pods(9)).priority("high"))
                .after(5);
        assertThat(List.of(world.job("low").phase(), world.job("urgent").phase()))
                .containsExactly("Inqueue", "Pending");

        world.finish("blocker").staysQuiet();
        assertThat(world.running("urgent")).hasSize(9);
        assertThat(world.running("low")).isEmpty();
    }

    @Test
    void withinAJobThePodsOfHigherPriorityGoFirst() {
        world.add(job("j", task("a", 2).min(0), task("b", 2).min(0).spec(spec -> spec.withPriority(5)))
                        .min(1))
                .settle()
                .nodes(1, 2)
                .staysQuiet();
        assertThat(world.running("j")).extracting(pod -> pod.task.name).containsExactly("b", "b");
    }

    @Test
    void taskPriorityCountsBeforeThePodsExist() {
        world.nodes(1, 2)
                .add(job("j", task("a", 2).min(0), task("z", 2).min(0).spec(spec -> spec.withPriority(5)))
                        .min(1))
                .staysQuiet();
        assertThat(world.running("j")).extracting(pod -> pod.task.name).containsExactly("z", "z");
    }

    @Test
    void aPriorityClassThatComesLaterReordersTheWaiting() {
        world.add(job("a", pods(1)), job("b", pods(1)).priority("late"))
                .after(5)
                .set(new Change.PriorityClassSet("late", 7, false))
                .nodes(1, 1)
                .settle();
        assertThat(world.running("b")).hasSize(1);
    }

    @Test
    void jobsOfVeryManyTasksShareNearlyEvenlyAndFillTheCluster() {
        Stream.of("a", "b")
                .forEach(name -> world.add(job(
                                name,
                                IntStream.range(0, 30)
                                        .mapToObj(index -> task("t" + index, 10))
                                        .toArray(SimTask[]::new))
                        .min(1)));
        world.nodes(4, 100).settle();
        assertThat(world.running("a").size())
                .isBetween(197, 203)
                .isEqualTo(400 - world.running("b").size());
    }

    @Test
    void amongEqualsTheOlderJobGoesFirst() {
        world.add(job("z", pods(1)))
                .after(1)
                .add(job("a", pods(1)))
                .after(1)
                .nodes(1, 1)
                .staysQuiet();
        assertThat(world.running("z")).hasSize(1);
    }
}
