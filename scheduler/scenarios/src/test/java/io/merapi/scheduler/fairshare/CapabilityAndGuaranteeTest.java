package io.merapi.scheduler.fairshare;

import static io.merapi.scheduler.fixture.JobWrapper.job;
import static io.merapi.scheduler.fixture.NodeWrapper.GPU;
import static io.merapi.scheduler.fixture.NodeWrapper.node;
import static io.merapi.scheduler.fixture.QueueWrapper.queue;
import static io.merapi.scheduler.fixture.TaskWrapper.pods;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.Keys;
import io.merapi.scheduler.fixture.JobWrapper.PodOwner;
import io.merapi.scheduler.fixture.PodWrapper;
import io.merapi.scheduler.fixture.SchedulerFixture;
import io.merapi.scheduler.plan.Effect;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A queue's upper limit (capability), its lower limit (guarantee) and its state. */
class CapabilityAndGuaranteeTest {
    private final SchedulerFixture cluster = new SchedulerFixture();

    @ParameterizedTest
    @CsvSource({"cpu,3,3", "pods,2,2", "cpu,0,0", "merapi.io/gpu,1,1", "nvidia.com/gpu,0,6"})
    void aQueueStopsAtItsCapability(String resource, long limit, int running) {
        cluster.add(node("n", 8).with(GPU, 8))
                .add(queue("q").capability(resource, limit))
                .add(job("j", pods(6).minAvailable(1).with(GPU, 1)).inQueue("q"))
                .assertSteadyState();
        assertThat(cluster.runningPods("j")).hasSize(running);
    }

    @Test
    void aParentsCapabilityCoversItsChildren() {
        cluster.addNodes(1, 20)
                .add(
                        queue("team").capability("cpu", 6),
                        queue("a").parent("team"),
                        queue("b").parent("team"));
        cluster.add(
                        job("a", pods(9).minAvailable(1)).inQueue("a"),
                        job("b", pods(9).minAvailable(1)).inQueue("b"))
                .assertSteadyState();
        assertThat(cluster.cpuUsedBy("a", "b")).containsExactly(3L, 3L);
        assertThat(cluster.queue("team").allocated).containsEntry("cpu", 6000L).containsEntry("pods", 6L);
    }

    @Test
    void heldCapacityIsNotUsedOnceItsQueueHasFilledInAnotherWay() {
        cluster.addNodes(1, 8)
                .add(queue("q").capability("cpu", 2))
                .add(job("slow", pods(2)).inQueue("q").podCreationPaused())
                .runUntilIdle();
        PodWrapper pinned =
                cluster.createPod(job("pinned", pods(1)), pods(1).cpu(2).label(Keys.QUEUE_NAME, "q"), 0);
        pinned.node = "n0";
        cluster.update(pinned).runUntilIdle().resumePodCreation("slow").advanceSeconds(5);

        assertThat(cluster.runningPods("slow")).isEmpty();
        assertThat(cluster.job("slow").reason()).isEqualTo("QueueAtCapability");
    }

    @Test
    void aBrokenTreeStopsNoQueue() {
        cluster.addNodes(1, 4)
                .add(
                        queue("a").parent("b"),
                        queue("b").parent("a"),
                        queue("orphan").parent("gone"));
        cluster.add(job("a", pods(1)).inQueue("a"), job("orphan", pods(1)).inQueue("orphan"), job("plain", pods(1)))
                .assertSteadyState();
        assertThat(List.of("a", "orphan", "plain"))
                .allMatch(job -> cluster.runningPods(job).size() == 1);
    }

    @Test
    void aGuaranteeIsKeptFreeUntilItsQueueComes() {
        cluster.addNodes(2, 5)
                .add(queue("safe").guarantee("cpu", 4))
                .add(job("bulk", pods(10).minAvailable(1)))
                .assertSteadyState();
        assertThat(cluster.runningPods("bulk")).hasSize(6);
        assertThat(cluster.pod("bulk-w-9").message())
                .isEqualTo("the free cpu is kept for the guarantee of queue \"safe\"");

        assertThat(cluster.add(job("late", pods(4)).inQueue("safe"))
                        .runUntilIdle()
                        .runningPods("late"))
                .hasSize(4);
    }

    @Test
    void aGuaranteeIsKeptWhereItsQueueCanUseIt() {
        cluster.add(node("x", 4).nodeGroup("x"), node("y", 4).nodeGroup("y"))
                .add(queue("safe").guarantee("cpu", 3).onNodeGroups("x"))
                .add(job("bulk", pods(8).minAvailable(1)))
                .assertSteadyState();
        assertThat(cluster.nodesOf("bulk")).containsExactlyInAnyOrder("x", "y", "y", "y", "y");
    }

    @Test
    void capacityIsNoLongerKeptOnceTheGuaranteeIsUsedElsewhere() {
        cluster.add(node("plain", 4), node("special", 4).tainted("t").label("kind", "special"))
                .add(queue("safe").guarantee("cpu", 4))
                .add(job("other", pods(4)))
                .advanceSeconds(30);
        assertThat(cluster.job("other").reason()).isEqualTo("GuaranteedToOthers");

        cluster.add(job("own", pods(4).tolerating("t").nodeSelector("kind", "special"))
                        .inQueue("safe"))
                .runUntilIdle();
        assertThat(cluster.runningPods("other")).hasSize(4);
    }

    @Test
    void aChildsGuaranteeIsPartOfItsParents() {
        cluster.addNodes(1, 10)
                .add(
                        queue("team").guarantee("cpu", 4),
                        queue("a").parent("team").guarantee("cpu", 3))
                .add(job("bulk", pods(10).minAvailable(1)));
        assertThat(cluster.assertSteadyState().runningPods("bulk")).hasSize(6);
    }

    @Test
    void guaranteesBeyondTheClusterWarnAndStillLetItsOwnersRun() {
        cluster.addNodes(1, 4)
                .add(queue("a").guarantee("cpu", 4), queue("b").guarantee("cpu", 4))
                .add(
                        job("a", pods(4).minAvailable(1)).inQueue("a"),
                        job("b", pods(4).minAvailable(1)).inQueue("b"));
        assertThat(cluster.effectsOf(() -> cluster.advanceSeconds(30)))
                .filteredOn(Effect.RecordQueueWarning.class::isInstance)
                .hasSize(2);
        assertThat(cluster.cpuUsedBy("a", "b")).containsExactly(2L, 2L);
    }

    @Test
    void aClosedQueueStartsNothingUntilItOpens() {
        cluster.addNodes(1, 4)
                .add(queue("q").state("Closed"))
                .add(job("j", pods(1))
                        .inQueue("q")
                        .owner(PodOwner.CREATES_PODS_AT_ONCE)
                        .minResources(Map.of()))
                .assertSteadyState();
        assertThat(cluster.runningPods("j")).isEmpty();
        assertThat(cluster.job("j").message()).isEqualTo("queue \"q\" is Closed");

        assertThat(cluster.add(cluster.queue("q").state("Open")).runUntilIdle().runningPods("j"))
                .hasSize(1);
    }

    @Test
    void useStaysWhereItWasBoundWhenItsGroupGoesToAnotherQueue() {
        cluster.addNodes(1, 4)
                .add(queue("q"))
                .add(job("j", pods(2)))
                .runUntilIdle()
                .add(cluster.job("j").inQueue("q"))
                .assertSteadyState();
        assertThat(cluster.queue("q").allocated).containsEntry("cpu", 0L);
        assertThat(cluster.queue("default").allocated).containsEntry("cpu", 2000L);
        assertThat(cluster.queue("root").allocated).containsEntry("cpu", 2000L);
    }
}
