package io.merapi.controller.core.job;

import static io.merapi.controller.core.job.World.job;
import static io.merapi.controller.core.job.World.task;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.controller.core.Outcome;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class WritePacingTest {
    private static World admitted(int replicas) {
        World world = job("", task("w", replicas));
        world.step();
        return world;
    }

    @Test
    void batchesGrowAfterAFirstSuccess() {
        World world = admitted(1000);

        assertThat(Stream.generate(() -> world.step().actions().size()).limit(4))
                .containsExactly(8, 512, 480, 0);
    }

    @Test
    void afterARefusalOnePodGoesAlone() {
        World world = admitted(20).refusing(JobAction.CreatePod.class, "over quota");
        world.step();
        world.now = world.now.plusSeconds(1);
        assertThat(world.plan().actions())
                .filteredOn(JobAction.CreatePod.class::isInstance)
                .hasSize(1);
    }

    @Test
    void aPodIsAskedForOnlyOnceUntilTheWatchShowsIt() {
        World world = admitted(1);

        world.memory.answered(world.uid(), world.plan().actions().getFirst(), Outcome.ACCEPTED, world.now);

        assertThat(world.plan().actions()).isEmpty();
    }

    @Test
    void aRefusalWithdrawsTheRestOfTheBatch() {
        World world = admitted(17);
        world.step();
        List<JobAction> batch = world.plan().actions();

        world.refusing(JobAction.CreatePod.class, "over quota").carryOut(batch.getFirst());

        assertThat(world.plan().withdrawn()).containsExactlyInAnyOrderElementsOf(batch.subList(1, 9));
    }

    @Test
    void aDeletedJobWithdrawsWhatItHadAskedFor() {
        World world = admitted(10);
        world.step();
        List<JobAction> batch = world.plan().actions();

        assertThat(world.memory.jobGone(world.uid())).containsExactlyInAnyOrderElementsOf(batch);
    }

    @Test
    void oneRefusedTaskDoesNotHoldUpAnother() {
        World world = job("minAvailable: 2", task("bad", 2), task("good", 2));
        world.server = action ->
                action.subject().equals("task/bad") ? new Outcome(Outcome.Kind.REFUSED, "no") : Outcome.ACCEPTED;

        assertThat(world.settle().pods).containsOnlyKeys("j-good-0", "j-good-1");
    }

    @Test
    void aRoutineStatusThatIsStillWaitingGivesWayToNews() {
        World world = admitted(1);
        world.step();
        world.plan();
        world.now = world.now.plusSeconds(1);
        var routine = (JobAction.WriteStatus) world.plan().actions().getFirst();
        assertThat(routine.routine()).isTrue();

        world.now = world.now.plusSeconds(1);
        var news = (JobAction.WriteStatus) world.all("Running").plan().actions().getFirst();
        assertThat(news.key()).isEqualTo(routine.key());
        assertThat(news.entered().wire()).isEqualTo("Running");
        assertThat(news.routine()).isFalse();

        world.now = world.now.plusSeconds(1);
        assertThat(world.all("Succeeded").plan().actions()).isEmpty();
    }

    @Test
    void aRoutineStatusThatIsNoLongerTrueIsWithdrawn() {
        World world = job("minAvailable: 1", task("w", 2, "minAvailable: 1")).running();
        world.phase("Pending", "j-w-1").plan();
        world.now = world.now.plusSeconds(2);
        List<JobAction> routine = world.plan().actions();
        assertThat(routine).hasSize(1);
        assertThat(world.phase("Running", "j-w-1").plan().withdrawn()).isEqualTo(routine);
    }

    @Test
    void aGangThatDoesNotWaitCostsTwoWritesBesideItsPods() {
        World world = admitted(20);
        world.step();
        world.now = world.now.plusMillis(400);

        assertThat(world.settle().log).hasSize(22);
        assertThat(world.status().pending()).isEqualTo(20);
    }

    @Test
    void aJobThatTheSchedulerHasNotAnsweredHasAStatusAfterHalfASecond() {
        World world = job("", task("w", 2)).withoutScheduler();
        world.step();

        world.now = world.now.plusMillis(500);
        world.step();

        assertThat(world.state()).isEqualTo("Pending Submitted");
    }

    @Test
    void slowPodCreationDoesNotDelayTheFirstStatus() {
        World world = admitted(20);
        world.plan();

        world.now = world.now.plusMillis(500);
        world.step();

        assertThat(world.state()).isEqualTo("Pending Starting");
    }

    @Test
    void aChangeOfPhaseIsNotHeld() {
        World world = job("", task("w", 2)).settle();
        world.now = world.now.plusSeconds(1);

        world.all("Running").step();

        assertThat(world.state()).isEqualTo("Running GangStarted");
    }

    @Test
    void aBigJobsCountersAreWrittenOnceASecond() {
        World world = job("", task("w", 300)).running();
        world.log.clear();

        for (int index = 0; index < 250; index++) {
            world.now = world.now.plusMillis(20);
            world.phase("Succeeded", "j-w-" + index).step();
        }

        assertThat(world.count(JobAction.WriteStatus.class)).isBetween(4L, 5L);
    }

    @Test
    void aSettledJobAsksForNothingNotEvenATimer() {
        assertThat(job("", task("w", 2)).running().restartController().plan())
                .isEqualTo(new JobPlan(List.of(), List.of(), false, null));
    }

    @Test
    void theLargestJobHasABoundedNumberOfWritesUnderWay() {
        World world = admitted(100_000);
        world.step();
        world.step();

        assertThat(world.plan().actions()).hasSize(JobPlanner.MAX_UNDER_WAY);
        assertThat(world.plan().actions()).isEmpty();
    }
}
