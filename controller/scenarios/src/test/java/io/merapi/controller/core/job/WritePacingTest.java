package io.merapi.controller.core.job;

import static io.merapi.controller.core.fixture.JobFixture.job;
import static io.merapi.controller.core.fixture.JobSpecs.task;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.controller.core.fixture.JobFixture;
import io.merapi.controller.core.job.plan.JobAction;
import io.merapi.controller.core.job.plan.JobPlan;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** How many writes a job's reconciles make, and when: slow-start batches of pods, and coalesced status updates. */
class WritePacingTest {
    private static JobFixture enqueuedJob(int replicas) {
        JobFixture job = job("", task("w", replicas));
        job.reconcileOnce();
        return job;
    }

    @Test
    void batchesGrowAfterAFirstSuccess() {
        JobFixture job = enqueuedJob(1000);

        assertThat(Stream.generate(() -> job.reconcileOnce().actions().size()).limit(4))
                .containsExactly(8, 512, 480, 0);
    }

    @Test
    void afterARefusalOnePodGoesAlone() {
        JobFixture job = enqueuedJob(20).refusing(JobAction.CreatePod.class, "over quota");
        job.reconcileOnce();
        job.skip(Duration.ofSeconds(1));
        assertThat(job.plan().actions())
                .filteredOn(JobAction.CreatePod.class::isInstance)
                .hasSize(1);
    }

    @Test
    void aPodIsAskedForOnlyOnceUntilTheWatchShowsIt() {
        JobFixture job = enqueuedJob(1);

        job.controller().pauseWatch(Pod.class);
        job.send(job.plan().actions().getFirst());

        assertThat(job.plan().actions()).isEmpty();
    }

    @Test
    void aRefusalWithdrawsTheRestOfTheBatch() {
        JobFixture job = enqueuedJob(17);
        job.reconcileOnce();
        List<JobAction> batch = job.plan().actions();

        job.refusing(JobAction.CreatePod.class, "over quota").send(batch.getFirst());

        assertThat(job.plan().cancelled()).containsExactlyInAnyOrderElementsOf(batch.subList(1, 9));
    }

    @Test
    void aDeletedJobWithdrawsWhatItHadAskedFor() {
        JobFixture job = enqueuedJob(10);
        job.reconcileOnce();
        List<JobAction> batch = job.plan().actions();

        assertThat(job.deleteJob().controller().cancelledWrites()).containsExactlyInAnyOrderElementsOf(batch);
    }

    @Test
    void oneRefusedTaskDoesNotHoldUpAnother() {
        JobFixture job = job("minAvailable: 2", task("bad", 2), task("good", 2));
        job.refusing(action -> action.backoffKey().equals("task/bad"), "no");

        assertThat(job.runUntilIdle().pods()).containsOnlyKeys("j-good-0", "j-good-1");
    }

    @Test
    void aRoutineStatusThatIsStillWaitingIsReplacedByAPhaseChange() {
        JobFixture job = enqueuedJob(1);
        job.reconcileOnce();
        job.plan();
        job.skip(Duration.ofSeconds(1));
        var routine = (JobAction.WriteStatus) job.plan().actions().getFirst();
        assertThat(routine.routine()).isTrue();

        job.skip(Duration.ofSeconds(1));
        var phaseChange = (JobAction.WriteStatus)
                job.setAllPhases("Running").plan().actions().getFirst();
        assertThat(phaseChange.key()).isEqualTo(routine.key());
        assertThat(phaseChange.enteredPhase().wire()).isEqualTo("Running");
        assertThat(phaseChange.routine()).isFalse();

        job.skip(Duration.ofSeconds(1));
        assertThat(job.setAllPhases("Succeeded").plan().actions()).isEmpty();
    }

    @Test
    void aRoutineStatusThatIsNoLongerTrueIsWithdrawn() {
        JobFixture job = job("minAvailable: 1", task("w", 2, "minAvailable: 1")).runAllPods();
        job.setPhase("Pending", "j-w-1").plan();
        job.skip(Duration.ofSeconds(2));
        List<JobAction> routine = job.plan().actions();
        assertThat(routine).hasSize(1);
        assertThat(job.setPhase("Running", "j-w-1").plan().cancelled()).isEqualTo(routine);
    }

    @Test
    void aGangThatDoesNotWaitCostsTwoWritesBesideItsPods() {
        JobFixture job = enqueuedJob(20);
        job.reconcileOnce();
        job.skip(Duration.ofMillis(400));

        assertThat(job.runUntilIdle().writes()).hasSize(22);
        assertThat(job.status().pending()).isEqualTo(20);
    }

    @Test
    void aJobThatTheSchedulerHasNotAnsweredHasAStatusAfterHalfASecond() {
        JobFixture job = job("", task("w", 2)).withoutScheduler();
        job.reconcileOnce();

        job.skip(Duration.ofMillis(500));
        job.reconcileOnce();

        assertThat(job.state()).isEqualTo("Pending Submitted");
    }

    @Test
    void slowPodCreationDoesNotDelayTheFirstStatus() {
        JobFixture job = enqueuedJob(20);
        job.plan();

        job.skip(Duration.ofMillis(500));
        job.reconcileOnce();

        assertThat(job.state()).isEqualTo("Pending Starting");
    }

    @Test
    void aChangeOfPhaseIsNotHeld() {
        JobFixture job = job("", task("w", 2)).runUntilIdle();
        job.skip(Duration.ofSeconds(1));

        job.setAllPhases("Running").reconcileOnce();

        assertThat(job.state()).isEqualTo("Running GangStarted");
    }

    @Test
    void aBigJobsCountersAreWrittenOnceASecond() {
        JobFixture job = job("", task("w", 300)).runAllPods();
        job.writes().clear();

        for (int index = 0; index < 250; index++) {
            job.skip(Duration.ofMillis(20));
            job.setPhase("Succeeded", "j-w-" + index).reconcileOnce();
        }

        assertThat(job.countWrites(JobAction.WriteStatus.class)).isBetween(4L, 5L);
    }

    @Test
    void aSettledJobAsksForNothingNotEvenATimer() {
        assertThat(job("", task("w", 2)).runAllPods().restartController().plan())
                .isEqualTo(new JobPlan(List.of(), List.of(), false, null));
    }

    @Test
    void theLargestJobHasABoundedNumberOfWritesInFlight() {
        JobFixture job = enqueuedJob(100_000);
        job.reconcileOnce();
        job.reconcileOnce();

        assertThat(job.plan().actions()).hasSize(JobPlanner.MAX_PENDING_WRITES);
        assertThat(job.plan().actions()).isEmpty();
    }
}
