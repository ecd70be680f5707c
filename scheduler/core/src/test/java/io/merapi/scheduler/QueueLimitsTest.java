package io.merapi.scheduler;

import static io.merapi.scheduler.scenario.SimJob.job;
import static io.merapi.scheduler.scenario.SimNode.GPU;
import static io.merapi.scheduler.scenario.SimNode.node;
import static io.merapi.scheduler.scenario.SimQueue.queue;
import static io.merapi.scheduler.scenario.SimTask.pods;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.Keys;
import io.merapi.scheduler.plan.Effect;
import io.merapi.scheduler.scenario.SimJob.Owner;
import io.merapi.scheduler.scenario.SimPod;
import io.merapi.scheduler.scenario.World;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class QueueLimitsTest {
    private final World world = new World();

    @ParameterizedTest
    @CsvSource({"cpu,3,3", "pods,2,2", "cpu,0,0", "merapi.io/gpu,1,1", "nvidia.com/gpu,0,6"})
    void aQueueStopsAtItsCapability(String resource, long limit, int running) {
        world.add(node("n", 8).with(GPU, 8))
                .add(queue("q").capability(resource, limit))
                .add(job("j", pods(6).min(1).with(GPU, 1)).in("q"))
                .staysQuiet();
        assertThat(world.running("j")).hasSize(running);
    }

    @Test
    void aParentsCapabilityCoversItsChildren() {
        world.nodes(1, 20)
                .add(
                        queue("team").capability("cpu", 6),
                        queue("a").under("team"),
                        queue("b").under("team"));
        world.add(job("a", pods(9).min(1)).in("a"), job("b", pods(9).min(1)).in("b"))
                .staysQuiet();
        assertThat(world.cpuOf("a", "b")).containsExactly(3L, 3L);
        assertThat(world.queue("team").allocated).containsEntry("cpu", 6000L).containsEntry("pods", 6L);
    }

    @Test
    void heldRoomIsNotUsedOnceItsQueueHasFilledInAnotherWay() {
        world.nodes(1, 8)
                .add(queue("q").capability("cpu", 2))
                .add(job("slow", pods(2)).in("q").paused())
                .settle();
        SimPod pinned = world.createPod(job("pinned", pods(1)), pods(1).cpu(2).label(Keys.QUEUE_NAME, "q"), 0);
        pinned.node = "n0";
        world.publish(pinned).settle().resume("slow").after(5);

        assertThat(world.running("slow")).isEmpty();
        assertThat(world.job("slow").reason()).isEqualTo("QueueAtCapability");
    }

    @Test
    void aBrokenTreeStopsNoQueue() {
        world.nodes(1, 4)
                .add(
                        queue("a").under("b"),
                        queue("b").under("a"),
                        queue("orphan").under("gone"));
        world.add(job("a", pods(1)).in("a"), job("orphan", pods(1)).in("orphan"), job("plain", pods(1)))
                .staysQuiet();
        assertThat(List.of("a", "orphan", "plain"))
                .allMatch(job -> world.running(job).size() == 1);
    }

    @Test
    void aGuaranteeIsKeptFreeUntilItsQueueComes() {
        world.nodes(2, 5)
                .add(queue("safe").guarantee("cpu", 4))
                .add(job("bulk", pods(10).min(1)))
                .staysQuiet();
        assertThat(world.running("bulk")).hasSize(6);
        assertThat(world.pod("bulk-w-9").message).isEqualTo("the free cpu is kept for the guarantee of queue \"safe\"");

        assertThat(world.add(job("late", pods(4)).in("safe")).settle().running("late"))
                .hasSize(4);
    }

    @Test
    void aGuaranteeIsKeptWhereItsQueueCanUseIt() {
        world.add(node("x", 4).group("x"), node("y", 4).group("y"))
                .add(queue("safe").guarantee("cpu", 3).on("x"))
                .add(job("bulk", pods(8).min(1)))
                .staysQuiet();
        assertThat(world.nodesOf("bulk")).containsExactlyInAnyOrder("x", "y", "y", "y", "y");
    }

    @Test
    void roomIsNoLongerKeptOnceTheGuaranteeIsUsedElsewhere() {
        world.add(node("plain", 4), node("special", 4).tainted("t").label("kind", "special"))
                .add(queue("safe").guarantee("cpu", 4))
                .add(job("other", pods(4)))
                .after(30);
        assertThat(world.job("other").reason()).isEqualTo("GuaranteedToOthers");

        world.add(job("own", pods(4).tolerating("t").selecting("kind", "special"))
                        .in("safe"))
                .settle();
        assertThat(world.running("other")).hasSize(4);
    }

    @Test
    void aChildsGuaranteeIsPartOfItsParents() {
        world.nodes(1, 10)
                .add(queue("team").guarantee("cpu", 4), queue("a").under("team").guarantee("cpu", 3))
                .add(job("bulk", pods(10).min(1)));
        assertThat(world.staysQuiet().running("bulk")).hasSize(6);
    }

    @Test
    void guaranteesBeyondTheClusterWarnAndStillLetItsOwnersRun() {
        world.nodes(1, 4)
                .add(queue("a").guarantee("cpu", 4), queue("b").guarantee("cpu", 4))
                .add(job("a", pods(4).min(1)).in("a"), job("b", pods(4).min(1)).in("b"));
        assertThat(world.effectsOf(() -> world.after(30)))
                .filteredOn(Effect.WarnQueue.class::isInstance)
                .hasSize(2);
        assertThat(world.cpuOf("a", "b")).containsExactly(2L, 2L);
    }

    @Test
    void aClosedQueueStartsNothingUntilItOpens() {
        world.nodes(1, 4)
                .add(queue("q").state("Closed"))
                .add(job("j", pods(1)).in("q").owner(Owner.CREATES_PODS_AT_ONCE).minResources(Map.of()))
                .staysQuiet();
        assertThat(world.running("j")).isEmpty();
        assertThat(world.job("j").message()).isEqualTo("queue \"q\" is Closed");

        assertThat(world.add(world.queue("q").state("Open")).settle().running("j"))
                .hasSize(1);
    }

    @Test
    void useStaysWhereItWasBoundWhenItsGroupGoesToAnotherQueue() {
        world.nodes(1, 4)
                .add(queue("q"))
                .add(job("j", pods(2)))
                .settle()
                .add(world.job("j").in("q"))
                .staysQuiet();
        assertThat(world.queue("q").allocated).containsEntry("cpu", 0L);
        assertThat(world.queue("default").allocated).containsEntry("cpu", 2000L);
        assertThat(world.queue("root").allocated).containsEntry("cpu", 2000L);
    }
}
