package io.merapi.controller.core.job.lifecycle;

import static io.merapi.controller.core.fixture.CrashReplay.replayWithCrashes;
import static io.merapi.controller.core.fixture.JobFixture.job;
import static io.merapi.controller.core.fixture.JobSpecs.policy;
import static io.merapi.controller.core.fixture.JobSpecs.task;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.Keys;
import io.merapi.api.batch.CancelAndRetry;
import io.merapi.api.batch.JobStatus;
import io.merapi.api.history.HistoryFormat;
import io.merapi.api.runlimit.RunTimeRecord;
import io.merapi.api.runlimit.RunTimeTerms;
import io.merapi.controller.core.fixture.JobFixture;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The annotations that cancel a job, and that run it again after it has failed or was cancelled. */
class CancelAndRetryTest {
    private static JobFixture cancel(JobFixture job) {
        String uid = job.job().at("/metadata/uid").asText();
        return job.edit("{metadata: {annotations: " + CancelAndRetry.cancelling(uid) + "}}");
    }

    private static JobFixture retry(JobFixture job, String request) {
        return job.edit("{metadata: {annotations: " + CancelAndRetry.retrying(request) + "}}");
    }

    @Test
    void aCancelledJobStaysAndHoldsNothingButItsFinishedPods() {
        JobFixture job = replayWithCrashes(
                job("plugins: {svc: []}, " + policy("PodEvicted", "RestartJob"), task("w", 2)),
                each -> cancel(each.startPods().exit("j-w-0", 0).runUntilIdle()));

        assertThat(job.state()).isEqualTo("Terminated Cancelled");
        assertThat(job.pods()).containsOnlyKeys("j-w-0");
        assertThat(job.dependents()).isEmpty();
        assertThat(job.podGroup()).isNull();
    }

    @Test
    void theHistoryHasTheCancelledRunAndThenTheRetriedOne() {
        JobFixture job =
                cancel(job("", task("w", 1)).startPods().advanceSeconds(30)).advanceSeconds(600);

        retry(job, "1").startPods().advanceSeconds(10).exit("j-w-0", 0).runUntilIdle();

        assertThat(HistoryFormat.fromControlledResources(job.status().controlledResources())
                        .runs())
                .map(run -> run.cause().kind().wire())
                .containsExactly("Cancelled", "Completed");
        assertThat(job.status().runningDuration()).isEqualTo("40s");
    }

    @Test
    void aPodThatTheCancellationKillsHasNotFailed() {
        JobFixture job = cancel(
                        job("", task("w", 1)).keepDeletedPodsTerminating().startPods())
                .runUntilIdle();
        assertThat(job.state()).isEqualTo("Terminating Cancelled");

        job.exit("j-w-0", 143).runUntilIdle().forceDelete("j-w-0").runUntilIdle();

        assertThat(job.state()).isEqualTo("Terminated Cancelled");
        assertThat(job.status().failed()).isZero();
    }

    @Test
    void aSuspendedJobCanBeCancelledAndThenRetried() {
        JobFixture job = job("", task("w", 1)).annotate(Keys.SUSPEND, "true").runUntilIdle();

        assertThat(cancel(job).runUntilIdle().state()).isEqualTo("Terminated Cancelled");
        assertThat(retry(job, "1").startPods().state()).isEqualTo("Running GangStarted");
    }

    @ParameterizedTest
    @ValueSource(strings = {"false", "true"})
    void aJobThatIsCancelledBeforeItRunsRemembersThatAfterARetry(String suspended) {
        JobFixture job = replayWithCrashes(
                job("", task("w", 1)).annotate(Keys.SUSPEND, suspended),
                each -> retry(cancel(each.runUntilIdle()).runUntilIdle(), "1").startPods());

        assertThat(HistoryFormat.fromControlledResources(job.status().controlledResources())
                        .podEvents())
                .map(event -> event.cause().kind().wire())
                .containsExactly("Cancelled", "Retried");
    }

    @Test
    void aJobThatHasEndedKeepsItsOutcome() {
        JobFixture job = job("", task("w", 1)).startPods().exit("j-w-0", 0).runUntilIdle();

        assertThat(cancel(job).runUntilIdle().state()).isEqualTo("Completed PodsSucceeded");
        assertThat(retry(job, "1").runUntilIdle().state()).isEqualTo("Completed PodsSucceeded");
    }

    @Test
    void aCopyOfACancelledJobRuns() {
        JobFixture job = job("", task("w", 1)).annotate(Keys.CANCEL, "uid-of-the-original");

        assertThat(job.startPods().state()).isEqualTo("Running GangStarted");
    }

    @Test
    void aRetryRunsEveryPodAgainWithAllAttempts() {
        JobFixture job = replayWithCrashes(
                job("maxRetry: 1, plugins: {svc: []}, " + policy("PodFailed", "RestartJob"), task("w", 3)), each -> {
                    each.startPods().exit("j-w-0", 0).exit("j-w-1", 1).runUntilIdle();
                    assertThat(each.state()).isEqualTo("Failed MaxRetryReached");
                    return retry(each, "1").startPods();
                });

        assertThat(job.state()).isEqualTo("Running GangStarted");
        assertThat(job.status())
                .extracting(JobStatus::retryCount, JobStatus::succeeded, JobStatus::failed, JobStatus::running)
                .containsExactly(0, 0, 0, 3);
        assertThat(job.status().controlledResources()).doesNotContainKey("merapi-outcome");
        assertThat(job.dependents()).isNotEmpty();
    }

    @Test
    void eachRequestRetriesOnceAndNoneIsSavedForALaterFailure() {
        JobFixture job = retry(job("", task("w", 1)).startPods(), "early").runUntilIdle();
        assertThat(job.exit("j-w-0", 1).runUntilIdle().state()).startsWith("Failed");

        retry(job, "1").startPods().exit("j-w-0", 1).runUntilIdle().restartController();

        assertThat(job.runUntilIdle().state()).startsWith("Failed");
        assertThat(job.createdPods()).hasSize(2);
    }

    @Test
    void aRetryWaitsForTheOldPodsAndOutlastsTheTimeToLive() {
        JobFixture job = job("ttlSecondsAfterFinished: 0", task("w", 1))
                .keepDeletedPodsTerminating()
                .startPods();
        retry(cancel(job).runUntilIdle(), "1").advanceSeconds(60);
        assertThat(job.state()).isEqualTo("Terminating Cancelled");

        job.forceDelete("j-w-0").startPods();

        assertThat(job.state()).isEqualTo("Running GangStarted");
    }

    @Test
    void aRetriedJobHasItsWholeDeadlineAgain() {
        JobFixture job = job("", task("w", 1))
                .annotate(Keys.ACTIVE_DEADLINE, "1m")
                .startPods()
                .advanceSeconds(600);
        assertThat(job.state()).isEqualTo("Failed DeadlineExceeded");

        assertThat(retry(job, "1").startPods().advanceSeconds(50).state()).startsWith("Running");
        assertThat(job.advanceSeconds(20).state()).isEqualTo("Failed DeadlineExceeded");
    }

    @Test
    void aRetriedJobGetsANewPodGroupWithoutTheRecordOfItsRunningTime() {
        JobFixture job = job("", task("w", 1)).startPods();
        var terms = new RunTimeTerms(Duration.ofHours(1), Duration.ofHours(2));
        RunTimeRecord exceeded = RunTimeRecord.notStarted("default", terms, false, job.now())
                .withLimit(terms.limitFor(null, null))
                .started(job.now())
                .withStage(RunTimeRecord.Stage.EXCEEDED);
        job.editPodGroup("{metadata: {annotations: {'%s': '%s'}}}".formatted(Keys.RUN_TIME, exceeded.toAnnotation()))
                .advanceSeconds(2);
        assertThat(job.state()).isEqualTo("Failed DeadlineExceeded");

        assertThat(retry(job, "1").startPods().state()).isEqualTo("Running GangStarted");
        assertThat(job.podGroup().getMetadata().getAnnotations()).doesNotContainKey(Keys.RUN_TIME);
    }
}
