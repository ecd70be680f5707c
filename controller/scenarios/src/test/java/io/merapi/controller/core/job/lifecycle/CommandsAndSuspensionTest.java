package io.merapi.controller.core.job.lifecycle;

import static io.merapi.controller.core.fixture.CrashReplay.replayWithCrashes;
import static io.merapi.controller.core.fixture.JobFixture.job;
import static io.merapi.controller.core.fixture.JobSpecs.task;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.Keys;
import io.merapi.api.batch.CronJob;
import io.merapi.api.batch.JobStatus;
import io.merapi.api.bus.Action;
import io.merapi.controller.core.fixture.JobFixture;
import io.merapi.controller.core.job.plan.JobAction;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Commands, the annotations that suspend a job or give it a deadline, and ttlSecondsAfterFinished. */
class CommandsAndSuspensionTest {
    @Test
    void suspendingAndResumingSpendNoRetryAndKeepResults() {
        JobFixture job = replayWithCrashes(
                job("plugins: {svc: []}, policies: [{event: 'PodEvicted', action: 'TerminateJob'}]", task("w", 2)),
                each -> {
                    each.startPods().exit("j-w-0", 0);
                    IntStream.range(0, 5)
                            .forEach(_ -> each.command(Action.ABORT_JOB)
                                    .runUntilIdle()
                                    .command(Action.RESUME_JOB)
                                    .startPods());
                    return each;
                });

        assertThat(job.state()).isEqualTo("Running GangStarted");
        assertThat(job.status())
                .extracting(JobStatus::retryCount, JobStatus::succeeded, JobStatus::running)
                .containsExactly(0, 1, 1);
        assertThat(job.createdPods()).containsOnlyOnce("j-w-0");
    }

    @Test
    void aSuspendedJobHoldsNothing() {
        JobFixture job = job("plugins: {mpi: []}", task("master", 2))
                .startPods()
                .command(Action.ABORT_JOB)
                .runUntilIdle();

        assertThat(job.state()).isEqualTo("Aborted CommandIssued");
        assertThat(job.pods()).isEmpty();
        assertThat(job.dependents()).isEmpty();
        assertThat(job.podGroup()).isNull();
    }

    @Test
    void aFailureThatSuspendedTheJobDoesNotSuspendItAgain() {
        JobFixture job = replayWithCrashes(
                job("policies: [{event: 'PodFailed', action: 'AbortJob'}]", task("w", 2)),
                each -> each.startPods()
                        .exit("j-w-0", 1)
                        .runUntilIdle()
                        .command(Action.RESUME_JOB)
                        .startPods());

        assertThat(job.state()).isEqualTo("Running GangStarted");
    }

    @Test
    void aCommandThatCannotBeDeletedIsStillCarriedOutOnce() {
        JobFixture job = job("", task("w", 1))
                .startPods()
                .refusing(JobAction.DeleteCommand.class, "no")
                .command(Action.RESTART_JOB)
                .startPods();

        assertThat(job.restartController()
                        .command(Action.SYNC_JOB)
                        .startPods()
                        .status()
                        .retryCount())
                .isEqualTo(1);
        assertThat(job.restartController().accepting().runUntilIdle().commands())
                .isEmpty();
        assertThat(job.status().retryCount()).isEqualTo(1);
    }

    @Test
    void commandsThatPiledUpAreCarriedOutInOrder() {
        JobFixture job = replayWithCrashes(
                job("", task("w", 1)),
                each -> each.startPods()
                        .command(Action.RESUME_JOB)
                        .command(Action.ABORT_JOB)
                        .command(Action.RESUME_JOB)
                        .command(Action.TERMINATE_JOB));

        assertThat(job.state()).isEqualTo("Terminated CommandIssued");
    }

    @Test
    void aCommandForAnEarlierJobOfTheNameIsNotObeyed() {
        assertThat(job("", task("w", 1))
                        .startPods()
                        .command(Action.TERMINATE_JOB, "earlier")
                        .runUntilIdle()
                        .state())
                .isEqualTo("Running GangStarted");
    }

    @Test
    void aCommandWithoutEffectDoesNotSwallowAFailure() {
        JobFixture job = job("policies: [{event: 'PodFailed', action: 'TerminateJob'}]", task("w", 2))
                .startPods();

        assertThat(job.exit("j-w-0", 1)
                        .command(Action.RESUME_JOB)
                        .runUntilIdle()
                        .state())
                .isEqualTo("Terminated PodFailed");
    }

    @Test
    void aJobSubmittedSuspendedMakesNothing() {
        JobFixture job = job("plugins: {svc: []}", task("w", 1))
                .annotate(Keys.SUSPEND, "true")
                .runUntilIdle();

        assertThat(job.state()).isEqualTo("Aborted Suspended");
        assertThat(job.writes()).singleElement().isInstanceOf(JobAction.WriteStatus.class);
    }

    @ParameterizedTest
    @ValueSource(strings = {"command", "false", "removal"})
    void itIsResumedByCommandOrByTheAnnotation(String how) {
        JobFixture job = replayWithCrashes(job("", task("w", 1)), each -> {
            each.annotate(Keys.SUSPEND, "true").runUntilIdle();
            return (how.equals("command")
                            ? each.command(Action.RESUME_JOB)
                            : each.annotate(Keys.SUSPEND, how.equals("false") ? how : null))
                    .startPods();
        });

        assertThat(job.state()).isEqualTo("Running GangStarted");
    }

    @Test
    void theDeadlineCountsNeitherTheQueueNorASuspension() {
        UnaryOperator<JobFixture> almost = each -> each.annotate(Keys.ACTIVE_DEADLINE, "1h")
                .advanceSeconds(9000)
                .startPods()
                .advanceSeconds(1800)
                .command(Action.ABORT_JOB)
                .advanceSeconds(9000)
                .command(Action.RESUME_JOB)
                .advanceSeconds(9000)
                .startPods()
                .advanceSeconds(1700);

        assertThat(almost.apply(job("", task("w", 1))).state()).isEqualTo("Running GangStarted");
        JobFixture job = replayWithCrashes(
                job("", task("w", 1)), each -> almost.apply(each).advanceSeconds(110));
        assertThat(job.state()).isEqualTo("Failed DeadlineExceeded");
        assertThat(job.pods()).isEmpty();
    }

    @Test
    void aMalformedAnnotationIsNamedAndHoldsNothingUp() {
        JobFixture job =
                job("", task("w", 1)).annotate(Keys.ACTIVE_DEADLINE, "3600").startPods();

        assertThat(job.state()).isEqualTo("Running InvalidAnnotation");
        assertThat(job.message()).startsWith("merapi.io/active-deadline is ignored: \"3600\" is not a duration");
    }

    @ParameterizedTest
    @CsvSource({"COMPLETE_JOB, true", "TERMINATE_JOB, true", "ABORT_JOB, false"})
    void aJobThatIsOverIsDeletedAfterItsTimeToLive(Action action, boolean deleted) {
        JobFixture start = job("ttlSecondsAfterFinished: 600", task("w", 1));

        assertThat(start.copy().startPods().command(action).advanceSeconds(595).isDeleted())
                .isFalse();
        assertThat(replayWithCrashes(
                                start, each -> each.startPods().command(action).advanceSeconds(605))
                        .isDeleted())
                .isEqualTo(deleted);
    }

    @Test
    void itIsNotDeletedUntilItsOwnerHasRecordedItsEnd() {
        String cronJob = "{metadata: {namespace: 'ns', name: 'p', uid: 'p1'}, status: {active: [%s]}}";
        JobFixture job = job("ttlSecondsAfterFinished: 0", task("w", 1)).startPods();
        job.apply(CronJob.class, cronJob.formatted("{name: 'j', uid: 'u1'}"))
                .edit(
                        "{metadata: {ownerReferences: [{apiVersion: 'batch.volcano.sh/v1alpha1', kind: 'CronJob', name: 'p', uid: 'p1', controller: true}]}}");
        assertThat(job.exit("j-w-0", 0).runUntilIdle().isDeleted()).isFalse();

        job.apply(CronJob.class, cronJob.formatted(""));

        assertThat(job.runUntilIdle().isDeleted()).isTrue();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aResultThatASuspensionOvertakesHasItsEffectAfterIt(boolean timerStarted) {
        JobFixture job = replayWithCrashes(
                job(
                        "",
                        task("m", 1, "policies: [{event: 'TaskCompleted', action: 'CompleteJob', timeout: '10m'}]"),
                        task("w", 1)),
                each -> {
                    each.startPods().exit("j-m-0", 0);
                    (timerStarted ? each.runUntilIdle() : each)
                            .command(Action.ABORT_JOB)
                            .advanceSeconds(3600);
                    assertThat(each.state()).isEqualTo("Aborted CommandIssued");
                    return each.command(Action.RESUME_JOB);
                });

        assertThat(job.state()).isEqualTo("Completed TaskCompleted");
    }

    @Test
    void aPodThatFailsBecauseItsJobIsSuspendedRunsAgain() {
        JobFixture job = job("", task("w", 2))
                .startPods()
                .refusing(JobAction.DeletePod.class, "not yet")
                .command(Action.ABORT_JOB)
                .runUntilIdle();

        job.exit("j-w-0", 1)
                .accepting()
                .runUntilIdle()
                .command(Action.RESUME_JOB)
                .startPods();

        assertThat(job.status())
                .extracting(JobStatus::running, JobStatus::failed)
                .containsExactly(2, 0);
    }

    private static String outcome(JobFixture job) {
        return job.runUntilIdle().status().controlledResources().get("merapi-outcome");
    }

    @Test
    void everyEndHasAnOutcome() {
        assertThat(outcome(job("", task("w", 1)).startPods())).isNull();
        assertThat(outcome(job("", task("w", 1)).startPods().exit("j-w-0", 0))).isEqualTo("Succeeded");
        assertThat(List.of(
                        job("", task("w", 1)).startPods().exit("j-w-0", 1),
                        job("", task("w", 1)).startPods().command(Action.TERMINATE_JOB),
                        job("", task("w", 1)).startPods().command(Action.ABORT_JOB)))
                .extracting(CommandsAndSuspensionTest::outcome)
                .containsOnly("Failed");
    }

    @Test
    void aJobThatIsSuspendedOrResumedHasNoOutcome() {
        assertThat(outcome(job("", task("w", 1)).startPods().annotate(Keys.SUSPEND, "true")))
                .isNull();
        assertThat(outcome(job("", task("w", 1))
                        .startPods()
                        .command(Action.ABORT_JOB)
                        .runUntilIdle()
                        .command(Action.RESUME_JOB)))
                .isNull();
    }
}
