package io.merapi.controller.core.job.lifecycle;

import static io.merapi.controller.core.fixture.CrashReplay.replayWithCrashes;
import static io.merapi.controller.core.fixture.JobFixture.job;
import static io.merapi.controller.core.fixture.JobSpecs.task;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.Keys;
import io.merapi.api.bus.Action;
import io.merapi.api.runlimit.RunTimeRecord;
import io.merapi.api.runlimit.RunTimeRecord.Stage;
import io.merapi.api.runlimit.RunTimeTerms;
import io.merapi.controller.core.fixture.JobFixture;
import io.merapi.controller.core.write.EventContent;
import java.time.Duration;
import org.junit.jupiter.api.Test;

/** The controller's part in a QueuePolicy's limit on running time. The test writes the scheduler's record. */
class PolicyRunTimeTest {
    private static final RunTimeTerms TERMS = new RunTimeTerms(Duration.ofHours(1), Duration.ofHours(2));

    private static JobFixture recorded(JobFixture job, Stage stage) {
        RunTimeRecord record = RunTimeRecord.notStarted("default", TERMS, false, job.now())
                .withLimit(TERMS.limitFor(null, null))
                .started(job.now())
                .withStage(stage);
        return job.editPodGroup(
                        "{metadata: {annotations: {'%s': '%s'}}}".formatted(Keys.RUN_TIME, record.toAnnotation()))
                .advanceSeconds(2);
    }

    @Test
    void theWarningShowsOnTheJob() {
        JobFixture job = recorded(job("", task("w", 2)).startPods(), Stage.APPROACHING);

        assertThat(job.state()).isEqualTo("Running DeadlineApproaching");
        assertThat(job.events()).contains(EventContent.warning("DeadlineApproaching", job.message()));
    }

    @Test
    void theJobFailsWithNoRetry() {
        JobFixture job = replayWithCrashes(
                job("policies: [{event: '*', action: 'RestartJob'}]", task("w", 2)),
                each -> recorded(each.startPods(), Stage.EXCEEDED));

        assertThat(job.state()).isEqualTo("Failed DeadlineExceeded");
        assertThat(job.message())
                .isEqualTo("the job has run for its time limit of 1h0m0s (the default of queue \"default\")");
        assertThat(job.status().retryCount()).isZero();
        assertThat(job.pods()).isEmpty();
    }

    @Test
    void theRunningTimeOutlastsASuspensionAndDoesNotCountIt() {
        JobFixture job = replayWithCrashes(
                job("", task("w", 1)),
                each -> recorded(each.startPods(), Stage.APPROACHING)
                        .advanceSeconds(598)
                        .command(Action.ABORT_JOB)
                        .advanceSeconds(9000)
                        .command(Action.RESUME_JOB)
                        .advanceSeconds(5));

        RunTimeRecord record = RunTimeRecord.fromAnnotation(
                job.podGroup().getMetadata().getAnnotations().get(Keys.RUN_TIME));
        assertThat(record.ranBy(job.now()).toSeconds()).isBetween(600L, 602L);
        assertThat(record.terms()).isEqualTo(TERMS);
        assertThat(record.stage()).isEqualTo(Stage.WITHIN_LIMIT);
    }

    @Test
    void aRecordThatTheUserPutsOnTheJobDoesNotReachItsGroup() {
        JobFixture job = job("", task("w", 1))
                .annotate(Keys.RUN_TIME, "made up")
                .startPods()
                .deletePodGroup()
                .advanceSeconds(2);

        assertThat(job.podGroup().getMetadata().getAnnotations()).doesNotContainKey(Keys.RUN_TIME);
    }

    @Test
    void aStatedLimitGoesToTheGroupAndIsLeftToTheScheduler() {
        JobFixture job = recorded(job("", task("w", 1)).startPods(), Stage.WITHIN_LIMIT)
                .annotate(Keys.ACTIVE_DEADLINE, "10s")
                .advanceSeconds(100);

        assertThat(job.podGroup().getMetadata().getAnnotations()).containsEntry(Keys.ACTIVE_DEADLINE, "10s");
        assertThat(job.state()).isEqualTo("Running GangStarted");
    }
}
