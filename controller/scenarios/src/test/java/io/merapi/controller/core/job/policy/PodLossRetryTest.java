package io.merapi.controller.core.job.policy;

import static io.merapi.controller.core.fixture.CrashReplay.replayWithCrashes;
import static io.merapi.controller.core.fixture.JobFixture.job;
import static io.merapi.controller.core.fixture.JobSpecs.policy;
import static io.merapi.controller.core.fixture.JobSpecs.task;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.batch.JobStatus;
import io.merapi.controller.core.fixture.JobFixture;
import io.merapi.controller.core.job.plan.JobAction;
import io.merapi.controller.core.job.plan.JobPlan;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Which deletions of a pod raise PodEvicted, and which of those spend one of the job's retries. */
class PodLossRetryTest {
    private static final String FAILED_VICTIM =
            "{status: {phase: 'Failed', conditions: [{type: 'DisruptionTarget', reason: 'PreemptionByScheduler'}]}}";

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aLostPodIsAnEvictionWhetherOrNotItWasSeenToGo(boolean unseen) {
        JobFixture job = replayWithCrashes(job(policy("PodEvicted", "RestartJob"), task("w", 2)), each -> {
            each.startPods().delete("j-w-0");
            return (unseen ? each.restartController() : each).startPods();
        });

        assertThat(job.status().retryCount()).isEqualTo(unseen ? 0 : 1);
        assertThat(job.createdPods()).hasSize(4);
    }

    @Test
    void aPodLostBeforeItsCreationWasStoredIsAnEviction() {
        JobFixture job = job(policy("PodEvicted", "TerminateJob"), task("w", 1));
        job.reconcileOnce();
        job.reconcileOnce();

        assertThat(job.delete("j-w-0").runUntilIdle().state()).isEqualTo("Terminated PodEvicted");
    }

    @Test
    void aSchedulersVictimSpendsNoRetry() {
        JobFixture job = job("maxRetry: 1, " + policy("PodEvicted", "RestartJob"), task("w", 2))
                .startPods()
                .editPod("j-w-0", """
                {metadata: {deletionTimestamp: '2026-01-01T00:00:00Z'}, status: {conditions: [{type: 'DisruptionTarget', reason: 'PreemptionByScheduler'}]}}""");

        job.runUntilIdle().delete("j-w-0").restartController().startPods();

        assertThat(job.status())
                .extracting(JobStatus::retryCount, JobStatus::version, JobStatus::running)
                .containsExactly(0, 1, 2);
    }

    @Test
    void aVictimThatFailsBeforeItIsDeletedSpendsNoRetry() {
        JobFixture job = job("maxRetry: 1, " + policy("PodFailed", "RestartJob"), task("w", 2))
                .startPods()
                .editPod("j-w-0", FAILED_VICTIM);

        job.runUntilIdle().startPods();

        assertThat(job.status())
                .extracting(JobStatus::retryCount, JobStatus::failed, JobStatus::running)
                .containsExactly(0, 0, 2);
    }

    @Test
    void aVictimThatFailsAndGoesBetweenTwoPlansSpendsNoRetry() {
        JobFixture job = job("maxRetry: 1, " + policy("PodEvicted", "RestartJob"), task("w", 2))
                .startPods()
                .editPod("j-w-0", FAILED_VICTIM)
                .delete("j-w-0");

        assertThat(job.runUntilIdle().startPods().status())
                .extracting(JobStatus::retryCount, JobStatus::running)
                .containsExactly(0, 2);
    }

    @Test
    void aVictimSpendsNoRetryThoughAStatusThatSawItRunLandsAfterItWent() {
        JobFixture job = job(policy("PodEvicted", "RestartJob", "timeout: '5s'"), task("w", 1))
                .startPods();
        // The history takes two evictions within one second for one, so the second leaves the status as it is.
        job.skip(job.now().until(job.now().truncatedTo(ChronoUnit.SECONDS).plusSeconds(2)))
                .editPod("j-w-0", FAILED_VICTIM)
                .delete("j-w-0");
        for (int tenths = 0; job.pods().isEmpty(); tenths++) {
            assertThat(tenths).as("tenths of a second until the replacement").isLessThan(40);
            job.skip(Duration.ofMillis(100));
            job.reconcileOnce();
        }
        JobPlan late = job.markReady("j-w-0").plan();
        assertThat(late.actions()).singleElement().isInstanceOf(JobAction.WriteStatus.class);

        job.editPod("j-w-0", FAILED_VICTIM).delete("j-w-0");
        assertThat(job.reconcileOnce().statusStale()).isFalse();
        late.actions().forEach(job::send);

        assertThat(job.advanceSeconds(10).startPods().status())
                .extracting(JobStatus::retryCount, JobStatus::version, JobStatus::running)
                .containsExactly(0, 1, 1);
    }

    @Test
    void aPodThatItsKubeletRejectsIsReplacedAtNoCost() {
        JobFixture job = replayWithCrashes(
                job("maxRetry: 1, " + policy("*", "RestartJob"), task("w", 2)),
                each -> each.startPods()
                        .editPod("j-w-0", "{status: {phase: 'Failed', reason: 'OutOfcpu'}}")
                        .runUntilIdle()
                        .startPods());

        assertThat(job.status())
                .extracting(JobStatus::retryCount, JobStatus::failed, JobStatus::running)
                .containsExactly(0, 0, 2);
    }

    @Test
    void podsThatTheControllerRemovesRaiseNothing() {
        String policy = policy("*", "TerminateJob");
        JobFixture job = replayWithCrashes(
                job("minAvailable: 1, " + policy, task("w", 3)),
                each -> each.startPods()
                        .editPod("j-w-0", "{metadata: {annotations: {'volcano.sh/controller-out-of-sync': 'true'}}}")
                        .startPods()
                        .keepDeletedPodsTerminating()
                        .edit("{spec: {tasks: [" + task("w", 2) + "]}}")
                        .runUntilIdle()
                        .edit("{spec: {tasks: [" + task("w", 3) + "]}}")
                        .runUntilIdle()
                        .delete("j-w-2")
                        .startPods());

        assertThat(job.state()).isEqualTo("Running GangStarted");
        assertThat(job.status().running()).isEqualTo(3);
    }

    @Test
    void theOldPodsOfARecreatedJobRaiseNothing() {
        JobFixture job = job(policy("PodEvicted", "TerminateJob"), task("w", 2)).startPods();
        for (int round = 0; round < 20; round++) {
            job.recreate()
                    .runUntilIdle()
                    .delete("j-w-0")
                    .runUntilIdle()
                    .delete("j-w-1")
                    .startPods();
            assertThat(job.state()).isEqualTo("Running GangStarted");
        }
    }
}
