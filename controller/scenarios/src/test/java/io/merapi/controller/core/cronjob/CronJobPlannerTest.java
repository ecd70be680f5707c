package io.merapi.controller.core.cronjob;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.ObjectReference;
import io.merapi.api.batch.CronJob;
import io.merapi.api.batch.CronRuns;
import io.merapi.api.batch.Job;
import io.merapi.controller.core.fixture.JobOwnerFixture;
import io.merapi.controller.core.jobowner.JobOwnerIndexKeys;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** When a CronJob creates and deletes its jobs. */
class CronJobPlannerTest {
    private static JobOwnerFixture<CronJob> hourly(String settings) {
        return new JobOwnerFixture<>(
                        CronJob.class,
                        "schedule: '@hourly', jobTemplate: {metadata: {labels: {a: 'b'}}, spec: {queue: 'q'}}")
                .edit("{spec: {" + settings + "}}");
    }

    private static String run(int hour) {
        return "p-" + (29_453_760 + 60 * hour);
    }

    @Test
    void aRunIsAJobNamedAfterItsMinute() {
        JobOwnerFixture<CronJob> cron = hourly("schedule: '0 10 * * *', timeZone: 'Asia/Tokyo'");
        assertThat(cron.runUntilIdle()).isEqualTo("2026-01-01T01:00:00Z");

        Job job = cron.advanceTo("01:00:02").job(run(1));

        assertThat(job.getSpec().queue()).isEqualTo("q");
        assertThat(job.getMetadata().getLabels()).containsEntry("a", "b");
        assertThat(job.getMetadata().getAnnotations())
                .containsEntry("volcano.sh/cronjob-scheduled-timestamp", "2026-01-01T10:00:00+09:00");
        assertThat(JobOwnerIndexKeys.ofJob(job)).containsExactly(JobOwnerIndexKeys.ofOwner(cron.owner()));
        assertThat(cron.owner().getStatus().lastScheduleTime()).isEqualTo("2026-01-01T01:00:00Z");
        assertThat(cron.owner().getStatus().active())
                .extracting(ObjectReference::getName)
                .containsExactly(run(1));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            {}                                                            |
            {"merapi.io/user": "user-a"}                                  | user-a
            {"merapi.io/user": "user-a", "merapi.io/edited-by": "user-b"} | user-b""")
    void aRunCountsUnderWhoeverWroteTheCronJobAndNeverUnderAUserInItsTemplate(String annotations, String user) {
        JobOwnerFixture<CronJob> cron = hourly("jobTemplate: {metadata: {annotations: {'merapi.io/user': 'forged'}}}")
                .edit("{metadata: {annotations: " + annotations + "}}");

        Job job = cron.advanceTo("01:00:02").job(run(1));

        assertThat(job.getMetadata().getAnnotations().get("merapi.io/user")).isEqualTo(user);
    }

    @ParameterizedTest
    @CsvSource({"Allow, 2", "Replace, 2", "Forbid, 1"})
    void aManualRunIsNeverReplacedButHoldsBackARunUnderForbid(String policy, int jobs) {
        JobOwnerFixture<CronJob> cron = hourly("concurrencyPolicy: '" + policy + "'")
                .advanceTo("01:00:02")
                .editJob(
                        run(1),
                        "{metadata: {annotations: {'%s': null, '%s': 'manual'}}}"
                                .formatted(CronRuns.SCHEDULED_AT, CronRuns.INSTANTIATE));

        assertThat(cron.advanceTo("02:00:02").jobs()).hasSize(jobs).containsKey(run(1));
    }

    @Test
    void ofAYearOfMissedRunsOnlyTheLatestIsMade() {
        JobOwnerFixture<CronJob> cron = hourly("schedule: '* * * * *'").advanceTo("2027-01-01T00:00:30Z");

        assertThat(cron.createdJobs()).containsExactly(run(365 * 24));
        assertThat(cron.eventReasons()).containsOnlyOnce("TooManyMissedTimes");
    }

    @ParameterizedTest
    @CsvSource({"60, 01:01:00, 1", "60, 01:01:01, 0", "0, 01:00:00, 1", "9223372036854775807, 01:59:59, 1"})
    void aRunThatIsTooLateIsSkipped(long deadline, String time, int runs) {
        assertThat(hourly("startingDeadlineSeconds: " + deadline)
                        .advanceTo(time)
                        .createdJobs())
                .hasSize(runs);
    }

    @ParameterizedTest
    @CsvSource({"Allow, 1 2", "Forbid, 1", "Replace, 2"})
    void thePolicySaysWhatRunsTogether(String policy, String hours) {
        JobOwnerFixture<CronJob> cron = hourly("concurrencyPolicy: '" + policy + "'");
        cron.crashAfterEachWrite(true);

        assertThat(cron.advanceTo("01:00:00").advanceTo("02:00:00").jobs().keySet())
                .containsExactlyElementsOf(Arrays.stream(hours.split(" "))
                        .map(hour -> run(Integer.parseInt(hour)))
                        .toList());
        assertThat(cron.createdJobs()).doesNotHaveDuplicates();
    }

    @ParameterizedTest
    @ValueSource(strings = {"Completed", "Failed", "Terminated", "Aborted"})
    void aForbiddenRunStartsLateWhenTheLastOneStops(String phase) {
        JobOwnerFixture<CronJob> cron =
                hourly("concurrencyPolicy: 'Forbid'").advanceTo("01:00:00").advanceTo("02:30:00");

        assertThat(cron.setJobPhase(run(1), phase).createdJobs()).containsExactly(run(1), run(2));
    }

    @Test
    void aRunThatTheWatchHasNotShownStillForbidsTheNext() {
        JobOwnerFixture<CronJob> cron = hourly("schedule: '@every 1s', concurrencyPolicy: 'Forbid'");
        cron.skipSeconds(1);
        assertThat(cron.plan().writes()).hasSize(1);

        cron.skipSeconds(1);

        assertThat(cron.plan().writes()).isEmpty();
    }

    @Test
    void historyKeepsTheNewestAndNeverASuspendedJob() {
        JobOwnerFixture<CronJob> cron = hourly("successfulJobsHistoryLimit: 2");
        List<String> ends = List.of("Completed", "Terminated", "Aborted", "Completed", "Completed", "Failed");
        for (int hour = 1; hour <= ends.size(); hour++) {
            cron.advanceTo("0" + hour + ":00:00").setJobPhase(run(hour), ends.get(hour - 1));
        }

        assertThat(cron.jobs()).containsOnlyKeys(run(3), run(4), run(5), run(6));
        assertThat(cron.owner().getStatus().lastSuccessfulTime()).isEqualTo("2026-01-01T05:00:00Z");
        assertThat(cron.owner().getStatus().active()).isEmpty();
    }

    @Test
    void anOldRunThatWasRetriedIsKeptWhenItEnds() {
        JobOwnerFixture<CronJob> cron = hourly("successfulJobsHistoryLimit: 1");
        cron.advanceTo("01:00:00").setJobPhase(run(1), "Failed");
        cron.advanceTo("02:00:00").setJobPhase(run(2), "Completed");

        cron.setJobPhase(run(1), "Running").advanceTo("02:30:00").setJobPhase(run(1), "Completed");

        assertThat(cron.jobs()).containsOnlyKeys(run(1));
    }

    @Test
    void aRunIsNotRepeatedWhenItsJobHasGone() {
        JobOwnerFixture<CronJob> cron = hourly("successfulJobsHistoryLimit: 0");
        cron.crashAfterEachWrite(true);
        Job job = cron.advanceTo("01:00:00").job(run(1));
        assertThat(CronJobPlanner.awaitsResultOf(cron.owner(), job)).isTrue();

        assertThat(cron.setJobPhase(run(1), "Completed").advanceTo("01:30:00").createdJobs())
                .containsExactly(run(1));
        assertThat(cron.jobs()).isEmpty();
        assertThat(CronJobPlanner.awaitsResultOf(cron.owner(), job)).isFalse();
    }

    @Test
    void aSuspendedCronJobCreatesNothingAndSetsNoTimer() {
        JobOwnerFixture<CronJob> cron = hourly("suspend: true").advanceTo("03:00:00");

        assertThat(cron.createdJobs()).isEmpty();
        assertThat(cron.runUntilIdle()).isNull();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            schedule: 'often'      | InvalidSchedule
            timeZone: 'Mars/Base'  | InvalidTimeZone
            schedule: '0 0 30 2 *' | UnsupportedSchedule
            """)
    void anInvalidSpecThatBypassedAdmissionGetsOneEvent(String settings, String reason) {
        assertThat(hourly(settings).advanceTo("01:00:00").advanceTo("02:00:00").eventReasons())
                .containsExactly(reason);
    }
}
