package io.merapi.controller.core.parent;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.ObjectReference;
import io.merapi.api.batch.CronJob;
import io.merapi.api.batch.Job;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CronPlannerTest {
    private static Family<CronJob> hourly(String settings) {
        return new Family<>(
                        CronJob.class,
                        CronPlanner::plan,
                        "schedule: '@hourly', jobTemplate: {metadata: {labels: {a: 'b'}}, spec: {queue: 'q'}}")
                .edit("{spec: {" + settings + "}}");
    }

    private static String run(int hour) {
        return "p-" + (29_453_760 + 60 * hour);
    }

    @Test
    void aRunIsAJobNamedAfterItsMinute() {
        Family<CronJob> cron = hourly("schedule: '0 10 * * *', timeZone: 'Asia/Tokyo'");
        assertThat(cron.settle()).isEqualTo("2026-01-01T01:00:00Z");

        Job job = cron.at("01:00:02").job(run(1));

        assertThat(job.getSpec().queue()).isEqualTo("q");
        assertThat(job.getMetadata().getLabels()).containsEntry("a", "b");
        assertThat(job.getMetadata().getAnnotations())
                .containsEntry("volcano.sh/cronjob-scheduled-timestamp", "2026-01-01T10:00:00+09:00");
        assertThat(Parentage.ofJob(job)).containsExactly(Parentage.ofParent(cron.parent()));
        assertThat(cron.parent().getStatus().lastScheduleTime()).isEqualTo("2026-01-01T01:00:00Z");
        assertThat(cron.parent().getStatus().active())
                .extracting(ObjectReference::getName)
                .containsExactly(run(1));
    }

    @Test
    void ofAYearOfMissedRunsOnlyTheLatestIsMade() {
        Family<CronJob> cron = hourly("schedule: '* * * * *'").at("2027-01-01T00:00:30Z");

        assertThat(cron.created).containsExactly(run(365 * 24));
        assertThat(cron.reasons()).containsOnlyOnce("TooManyMissedTimes");
    }

    @ParameterizedTest
    @CsvSource({"60, 01:01:00, 1", "60, 01:01:01, 0", "0, 01:00:00, 1", "9223372036854775807, 01:59:59, 1"})
    void aRunThatIsTooLateIsSkipped(long deadline, String time, int runs) {
        assertThat(hourly("startingDeadlineSeconds: " + deadline).at(time).created)
                .hasSize(runs);
    }

    @ParameterizedTest
    @CsvSource({"Allow, 1 2", "Forbid, 1", "Replace, 2"})
    void thePolicySaysWhatRunsTogether(String policy, String hours) {
        Family<CronJob> cron = hourly("concurrencyPolicy: '" + policy + "'");
        cron.crashing = true;

        assertThat(cron.at("01:00:00").at("02:00:00").jobs.keySet())
                .containsExactlyElementsOf(Arrays.stream(hours.split(" "))
                        .map(hour -> run(Integer.parseInt(hour)))
                        .toList());
        assertThat(cron.created).doesNotHaveDuplicates();
    }

    @ParameterizedTest
    @ValueSource(strings = {"Completed", "Failed", "Terminated", "Aborted"})
    void aForbiddenRunStartsLateWhenTheLastOneStops(String phase) {
        Family<CronJob> cron =
                hourly("concurrencyPolicy: 'Forbid'").at("01:00:00").at("02:30:00");

        assertThat(cron.enter(run(1), phase).created).containsExactly(run(1), run(2));
    }

    @Test
    void aRunThatTheWatchHasNotShownStillForbidsTheNext() {
        Family<CronJob> cron = hourly("schedule: '@every 1s', concurrencyPolicy: 'Forbid'");
        cron.now = cron.now.plusSeconds(1);
        assertThat(cron.plan().actions()).hasSize(1);

        cron.now = cron.now.plusSeconds(1);

        assertThat(cron.plan().actions()).isEmpty();
    }

    @Test
    void historyKeepsTheNewestAndNeverASuspendedJob() {
        Family<CronJob> cron = hourly("successfulJobsHistoryLimit: 2");
        List<String> ends = List.of("Completed", "Terminated", "Aborted", "Completed", "Completed", "Failed");
        for (int hour = 1; hour <= ends.size(); hour++) {
            cron.at("0" + hour + ":00:00").enter(run(hour), ends.get(hour - 1));
        }

        assertThat(cron.jobs).containsOnlyKeys(run(3), run(4), run(5), run(6));
        assertThat(cron.parent().getStatus().lastSuccessfulTime()).isEqualTo("2026-01-01T05:00:00Z");
        assertThat(cron.parent().getStatus().active()).isEmpty();
    }

    @Test
    void aRunIsNotRepeatedWhenItsJobHasGone() {
        Family<CronJob> cron = hourly("successfulJobsHistoryLimit: 0");
        cron.crashing = true;
        Job job = cron.at("01:00:00").job(run(1));
        assertThat(CronPlanner.awaits(cron.parent(), job)).isTrue();

        assertThat(cron.enter(run(1), "Completed").at("01:30:00").created).containsExactly(run(1));
        assertThat(cron.jobs).isEmpty();
        assertThat(CronPlanner.awaits(cron.parent(), job)).isFalse();
    }

    @Test
    void aSuspendedCronJobSleeps() {
        Family<CronJob> cron = hourly("suspend: true").at("03:00:00");

        assertThat(cron.created).isEmpty();
        assertThat(cron.settle()).isNull();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            schedule: 'often'      | InvalidSchedule
            timeZone: 'Mars/Base'  | InvalidTimeZone
            schedule: '0 0 30 2 *' | UnsupportedSchedule
            """)
    void whatAdmissionNeverSawIsToldOnce(String settings, String reason) {
        assertThat(hourly(settings).at("01:00:00").at("02:00:00").reasons()).containsExactly(reason);
    }
}
