package io.merapi.controller.core.job.lifecycle;

import static io.merapi.controller.core.fixture.CrashReplay.replayWithCrashes;
import static io.merapi.controller.core.fixture.JobFixture.job;
import static io.merapi.controller.core.fixture.JobSpecs.policy;
import static io.merapi.controller.core.fixture.JobSpecs.task;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.Keys;
import io.merapi.api.batch.JobStatus;
import io.merapi.api.bus.Action;
import io.merapi.controller.core.fixture.JobFixture;
import io.merapi.controller.core.job.plan.JobAction;
import io.merapi.controller.core.write.EventContent;
import java.time.Duration;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The actions RestartJob, RestartTask, RestartPartition and RestartPod. */
class JobRestartTest {
    @Test
    void aRestartRunsEveryPodAgainAndSpendsOneRetry() {
        JobFixture job = replayWithCrashes(
                job(policy("PodFailed", "RestartJob"), task("w", 3)),
                each -> each.startPods()
                        .exit("j-w-0", 0)
                        .runUntilIdle()
                        .exit("j-w-1", 1)
                        .exit("j-w-2", 1)
                        .startPods());

        assertThat(job.state()).isEqualTo("Running GangStarted");
        assertThat(job.status())
                .extracting(JobStatus::retryCount, JobStatus::version, JobStatus::running, JobStatus::succeeded)
                .containsExactly(1, 1, 3, 0);
        assertThat(job.pods()
                        .get("j-w-0")
                        .at("/metadata/annotations")
                        .get(Keys.JOB_RETRY_COUNT)
                        .asText())
                .isEqualTo("1");
        assertThat(job.events())
                .contains(EventContent.normal(
                        "ExecuteAction", "pod j-w-1 failed with exit code 1, and the policy for that is RestartJob"));
        assertThat(job.status().controlledResources())
                .containsOnlyKeys(
                        "merapi.io/created.w",
                        "merapi.io/started-at",
                        "merapi.io/history.run-0001",
                        "merapi.io/history.run-0002",
                        "merapi.io/history.pod-0001");
    }

    @Test
    void aFailureWhileTheControllerIsDownRestartsTheJobOnce() {
        JobFixture job = replayWithCrashes(
                job(policy("PodFailed", "RestartJob"), task("w", 1)),
                each -> each.startPods().exit("j-w-0", 1).restartController().startPods());

        assertThat(job.status().retryCount()).isEqualTo(1);
        assertThat(job.createdPods()).hasSize(2);
    }

    @ParameterizedTest
    @CsvSource({"0, 1", "1, 1", "3, 3"})
    void whenTheRetriesRunOutTheJobFailsAndKeepsOnlyItsFailedPod(int maxRetry, int attempts) {
        JobFixture job = replayWithCrashes(
                job("maxRetry: " + maxRetry + ", " + policy("PodFailed", "RestartJob"), task("w", 2)), each -> {
                    IntStream.range(0, attempts).forEach(_ -> each.startPods().exit("j-w-1", 9));
                    return each;
                });

        assertThat(job.state()).isEqualTo("Failed MaxRetryReached");
        assertThat(job.message()).contains("pod j-w-1 failed with exit code 9");
        assertThat(job.status())
                .extracting(JobStatus::retryCount, JobStatus::failed, JobStatus::running)
                .containsExactly(attempts, 1, 0);
        assertThat(job.pods()).containsOnlyKeys("j-w-1");
    }

    @ParameterizedTest
    @CsvSource({"RestartPod, j-w-3", "RestartPartition, j-w-2 j-w-3", "RestartTask, j-w-0 j-w-1 j-w-2 j-w-3"})
    void aPartialRestartLeavesTheSurvivorsAndWhatTheyUse(String action, String restarted) {
        JobFixture job = replayWithCrashes(
                job(
                        "plugins: {ssh: [], svc: []}",
                        task("m", 1),
                        task(
                                "w",
                                4,
                                policy("PodFailed", action),
                                "partitionPolicy: {totalPartitions: 2, partitionSize: 2}")),
                each -> each.startPods().exit("j-w-3", 1).startPods());

        assertThat(job.writes())
                .filteredOn(JobAction.DeletePod.class::isInstance)
                .extracting(write -> write.key().substring("pod/".length()))
                .containsExactlyInAnyOrder(restarted.split(" "));
        assertThat(job.countWrites(JobAction.DeletePodGroup.class) + job.countWrites(JobAction.DeleteDependent.class))
                .isZero();
        assertThat(job.status())
                .extracting(JobStatus::retryCount, JobStatus::version, JobStatus::running)
                .containsExactly(1, 0, 5);
    }

    @Test
    void noNewPodIsMadeWhileAnOldOneOfTheGangLingers() {
        JobFixture job = job(policy("PodFailed", "RestartJob"), task("w", 2))
                .startPods()
                .keepDeletedPodsTerminating()
                .exit("j-w-0", 1)
                .runUntilIdle()
                .delete("j-w-0")
                .runUntilIdle();

        assertThat(job.state()).isEqualTo("Restarting PodFailed");
        assertThat(job.pods()).containsOnlyKeys("j-w-1");
        assertThat(job.delete("j-w-1").startPods().status())
                .extracting(JobStatus::retryCount, JobStatus::running)
                .containsExactly(1, 2);
    }

    @Test
    void aPodThatNeverGoesDoesNotHoldUpAGangThatCanSpareIt() {
        JobFixture job = job("minAvailable: 1, " + policy("*", "RestartJob"), task("w", 2))
                .startPods()
                .keepDeletedPodsTerminating()
                .exit("j-w-0", 1)
                .runUntilIdle();

        assertThat(job.delete("j-w-0").startPods().state()).isEqualTo("Running GangStarted");
        assertThat(job.delete("j-w-1").startPods().status())
                .extracting(JobStatus::retryCount, JobStatus::running)
                .containsExactly(1, 2);
    }

    @Test
    void aPodFromBeforeARestartIsReplaced() {
        JobFixture job = job("", task("w", 1)).startPods().command(Action.RESTART_JOB);
        while (job.createdPods().size() < 2) {
            job.skip(Duration.ofSeconds(1));
            job.reconcileOnce();
        }

        job.editPod("j-w-0", "{metadata: {annotations: {'volcano.sh/job-version': '0'}}}")
                .startPods();

        assertThat(job.createdPods()).hasSize(3);
        assertThat(job.status().retryCount()).isEqualTo(1);
    }

    @Test
    void podsThatVolcanoLeftRunningUnderAnOlderVersionStay() {
        JobFixture job = job("", task("w", 2)).startPods();

        job.edit("{status: {version: 1, controlledResources: null}}")
                .restartController()
                .runUntilIdle();
        job.restartController().runUntilIdle();

        assertThat(job.countWrites(JobAction.DeletePod.class)).isZero();
        assertThat(job.setAllPhases("Succeeded").runUntilIdle().state()).isEqualTo("Completed PodsSucceeded");
    }

    @Test
    void aBigJobGetsNewPodsWhileTheOldOnesGoAtOneWriteASecond() {
        JobFixture job = job("minAvailable: 1", task("w", 300))
                .startPods()
                .keepDeletedPodsTerminating()
                .command(Action.RESTART_JOB)
                .runUntilIdle();
        job.writes().clear();
        for (int index = 0; index < 250; index++) {
            job.skip(Duration.ofMillis(20));
            job.delete("j-w-" + index).reconcileOnce();
            job.reconcileOnce();
        }

        assertThat(job.countWrites(JobAction.WriteStatus.class)).isBetween(4L, 6L);
        assertThat(job.countWrites(JobAction.CreatePod.class)).isGreaterThan(100);
    }
}
