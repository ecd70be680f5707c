package io.merapi.scheduler;

import static io.merapi.scheduler.scenario.SimJob.job;
import static io.merapi.scheduler.scenario.SimQueue.queue;
import static io.merapi.scheduler.scenario.SimTask.pods;
import static io.merapi.scheduler.scenario.SimTask.task;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.scheduler.scenario.SimJob;
import io.merapi.scheduler.scenario.World;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A gang of 4 runs beside a job of 4 on 8 CPUs, and then raises its minimum to 8. */
class GrowthTest {
    private final World world = new World().nodes(1, 8).add(queue("other"));

    private SimJob start(SimJob.Owner owner) {
        world.add(job("grows", pods(4)).owner(owner), job("filler", pods(4))).settle();
        return world.job("grows");
    }

    private World raise(SimJob job) {
        job.tasks.getFirst().replicas = 8;
        job.tasks.getFirst().minimum = 8;
        return world.add(job.min(8));
    }

    @ParameterizedTest
    @EnumSource(names = {"CONTROLLER", "CREATES_PODS_AT_ONCE"})
    void growthWaitsItsTurn(SimJob.Owner owner) {
        SimJob job = start(owner);
        world.add(job("first", pods(4)).in("other").priority("high")).settle();
        raise(job).after(90);
        assertThat(job.phase()).isEqualTo("Running");
        assertThat(job.reason()).isEqualTo("NotEnoughResources");

        world.finish("filler").settle();
        assertThat(world.running("first")).hasSize(4);
        assertThat(world.finish("first").settle().running("grows")).hasSize(8);
        assertThat(world.evicted()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aSchedulerThatStartsKnowsGrowthFromALoss(boolean raisedWhileDown) {
        SimJob job = start(SimJob.Owner.CONTROLLER);
        world.add(job("first", pods(4)).priority("high")).settle();
        raise(job);
        if (!raisedWhileDown) {
            world.settle();
        }
        world.restart().staysQuiet().finish("filler").settle();
        assertThat(world.running("first")).hasSize(4);
        assertThat(world.evicted()).isEmpty();
    }

    @Test
    void aGroupThatIsMadeAgainWithALargerMinimumIsGrowthToo() {
        SimJob job = start(SimJob.Owner.CREATES_PODS_AT_ONCE);
        world.add(job("first", pods(4)).priority("high")).deleteGroup("grows").settle();
        raise(job).eraseStatus("grows").after(90).finish("filler").settle();
        assertThat(world.running("first")).hasSize(4);
        assertThat(world.evicted()).isEmpty();
    }

    @Test
    void aClosedQueueDoesNotGrow() {
        SimJob job = start(SimJob.Owner.CONTROLLER);
        world.queue("default").state = "Closed";
        world.add(world.queue("default")).finish("filler");
        assertThat(raise(job).after(90).running("grows")).hasSize(4);
        assertThat(job.reason()).isEqualTo("QueueNotOpen");
    }

    @Test
    void growthKeepsToTheOrderOfAFifoQueue() {
        SimJob job = start(SimJob.Owner.CONTROLLER);
        world.add(world.queue("default").fifo())
                .add(job("first", pods(6)).priority("high"))
                .finish("filler");
        assertThat(raise(job).settle().running("grows")).hasSize(4);
        assertThat(job.reason()).isEqualTo("BehindInQueue");
    }

    @Test
    void aGrowingGangStillGoesFirstForAMemberThatItLoses() {
        SimJob job = start(SimJob.Owner.CONTROLLER);
        world.add(job("first", pods(1)).in("other").priority("high"));
        raise(job).settle();
        world.delete(world.pod("grows-w-1")).settle();
        assertThat(world.running("grows"))
                .extracting(pod -> pod.name)
                .containsExactlyInAnyOrder("grows-w-0", "grows-w-1", "grows-w-2", "grows-w-3");
        assertThat(world.running("first")).isEmpty();
    }

    @Test
    void growthThatACrashLeftHalfBoundIsCompletedFirst() {
        SimJob job = start(SimJob.Owner.CONTROLLER);
        raise(job).settle().finish("filler");
        world.pod("grows-w-4").node = "n0";
        world.add(job("first", pods(1)).priority("high")).restart().settle();
        assertThat(world.running("grows")).hasSize(8);
    }

    @Test
    void aTaskThatWaitedForAnotherIsNoGrowth() {
        SimJob job = job("staged", pods(4)).minResources(Map.of("cpu", 5L, "pods", 5L));
        world.add(job).settle();
        world.queue("default").state = "Closed";
        world.add(world.queue("default")).settle();
        job.spec("{'minTaskMember': {'w': 4, 'launcher': 1}}").min(5);
        world.add(job).createPod(job, task("launcher", 1), 0);
        assertThat(world.settle().running("staged")).hasSize(5);
    }
}
