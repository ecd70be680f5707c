package io.merapi.controller.core.job.policy;

import static io.merapi.controller.core.fixture.CrashReplay.replayWithCrashes;
import static io.merapi.controller.core.fixture.JobFixture.job;
import static io.merapi.controller.core.fixture.JobSpecs.policy;
import static io.merapi.controller.core.fixture.JobSpecs.task;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.batch.JobStatus;
import io.merapi.controller.core.fixture.JobFixture;
import io.merapi.controller.core.job.plan.JobAction;
import java.time.Duration;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Which lifecycle policy matches an event, and when its action runs. */
class LifecyclePoliciesTest {

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            containerStatuses: [{state: {terminated: {exitCode: 1}}}, {state: {terminated: {exitCode: 3}}}] | Terminated
            initContainerStatuses: [{state: {terminated: {exitCode: 3}}}]                                   | Terminated
            containerStatuses: [{state: {terminated: {exitCode: 4}}}]                                       | Aborted
            """)
    void theTasksPoliciesComeFirstAndSeeEveryContainer(String statuses, String phase) {
        JobFixture job = replayWithCrashes(
                job(policy("PodFailed", "AbortJob"), task("w", 2, "policies: [{exitCode: 3, action: 'TerminateJob'}]")),
                each -> each.startPods().editPod("j-w-0", "{status: {phase: 'Failed', " + statuses + "}}"));

        assertThat(job.state()).isEqualTo(phase + " PodFailed");
        assertThat(job.status().failed()).isEqualTo(1);
    }

    @ParameterizedTest
    @CsvSource({"0, Completed TaskCompleted", "5, Terminated PodFailed"})
    void ofEventsThatWereMissedTheEarliestDecides(int masterDelay, String state) {
        JobFixture job = job(
                        policy("PodFailed", "TerminateJob"),
                        task("m", 1, policy("TaskCompleted", "CompleteJob")),
                        task("w", 2))
                .startPods();
        job.exit("j-w-0", 1);
        job.skip(Duration.ofSeconds(masterDelay));

        assertThat(job.exit("j-m-0", 0).restartController().runUntilIdle().state())
                .isEqualTo(state);
    }

    @Test
    void aTaskIsCompleteOnlyWithAllItsPods() {
        JobFixture start = job("", task("m", 2, policy("TaskCompleted", "CompleteJob")), task("w", 1));
        assertThat(start.copy().startPods().exit("j-m-0", 0).runUntilIdle().state())
                .isEqualTo("Running GangStarted");

        JobFixture job = replayWithCrashes(
                start,
                each -> each.startPods()
                        .exit("j-m-0", 0)
                        .runUntilIdle()
                        .delete("j-m-0")
                        .exit("j-m-1", 0));

        assertThat(job.state()).isEqualTo("Completed TaskCompleted");
        assertThat(job.status().succeeded()).isEqualTo(2);
    }

    @Test
    void containersThatRestartTooOftenFailTheirTask() {
        String restarts =
                "{status: {initContainerStatuses: [{restartCount: 1}], containerStatuses: [{restartCount: 1}]}}";
        JobFixture job = job(policy("TaskFailed", "TerminateJob"), task("w", 2))
                .startPods()
                .editPod("j-w-0", restarts)
                .runUntilIdle();

        assertThat(job.state()).isEqualTo("Running GangStarted");
        assertThat(job.editPod("j-w-1", restarts).runUntilIdle().state()).isEqualTo("Terminated TaskFailed");
    }

    @Test
    void aTimeoutDelaysTheActionAndOutlivesCrashesAndThePod() {
        JobFixture start = job("policies: [{exitCode: 2, action: 'RestartPod', timeout: '10m'}]", task("w", 1));
        UnaryOperator<JobFixture> almost = each -> each.startPods()
                .exit("j-w-0", 2)
                .runUntilIdle()
                .delete("j-w-0")
                .restartController()
                .advanceSeconds(590);

        assertThat(replayWithCrashes(
                                start,
                                each -> almost.apply(each).advanceSeconds(20).startPods())
                        .status())
                .extracting(JobStatus::retryCount, JobStatus::running)
                .containsExactly(1, 1);
        assertThat(almost.apply(start.copy()).state()).isEqualTo("Running PolicyTimeout");
    }

    @ParameterizedTest
    @CsvSource({"true, Running GangStarted", "false, Aborted PodEvicted"})
    void anEvictionsTimerEndsWhenThePodRunsAgain(boolean runs, String state) {
        JobFixture job =
                replayWithCrashes(job(policy("PodEvicted", "AbortJob", "timeout: '10m'"), task("w", 2)), each -> {
                    each.startPods().delete("j-w-0").advanceSeconds(300);
                    return (runs ? each.startPods() : each.delete("j-w-0")).advanceSeconds(315);
                });

        assertThat(job.state()).isEqualTo(state);
        assertThat(job.status().controlledResources()).doesNotContainKey(PolicyTimers.KEY);
    }

    @Test
    void onlyAPodThatIsStillPendingTimesOut() {
        JobFixture start = job(policy("PodPending", "TerminateJob", "timeout: '10m'"), task("w", 2));

        assertThat(start.copy().advanceSeconds(599).state()).isEqualTo("Pending Starting");
        assertThat(replayWithCrashes(
                                start,
                                each -> each.runUntilIdle().markReady("j-w-0").advanceSeconds(605))
                        .message())
                .startsWith("pod j-w-1 stayed pending");
        assertThat(start.copy()
                        .startPods()
                        .restartController()
                        .advanceSeconds(6000)
                        .state())
                .isEqualTo("Running GangStarted");
        assertThat(job(policy("*", "TerminateJob"), task("w", 1))
                        .advanceSeconds(6000)
                        .state())
                .isEqualTo("Pending Starting");
    }

    @ParameterizedTest
    @CsvSource({"NotEnoughResources, 2", "NotEnoughTasks, 0"})
    void aSplitGangRaisesUnknownEachTime(String reason, int retries) {
        JobFixture job = job(policy("Unknown", "RestartJob"), task("w", 2));
        for (int round = 0; round < 2; round++) {
            job.startPods()
                    .delete("j-w-0")
                    .runUntilIdle()
                    .editPodGroup(
                            "{status: {phase: 'Unknown', conditions: [{type: 'Unschedulable', status: 'True', reason: '%s'}]}}"
                                    .formatted(reason))
                    .runUntilIdle()
                    .editPodGroup("{status: {phase: 'Inqueue', conditions: []}}");
        }

        assertThat(job.status().retryCount()).isEqualTo(retries);
    }

    @Test
    void aBigJobThatFailsAllAtOnceCostsAFewWritesASecond() {
        JobFixture job = job(policy("PodFailed", "RestartPod", "timeout: '1h'"), task("w", 300))
                .startPods();
        job.writes().clear();
        for (int index = 0; index < 250; index++) {
            job.skip(Duration.ofMillis(20));
            job.exit("j-w-" + index, 1).reconcileOnce();
        }

        assertThat(job.countWrites(JobAction.WriteStatus.class)).isBetween(5L, 26L);
        assertThat(job.runUntilIdle().status().controlledResources().get(PolicyTimers.KEY))
                .hasSizeLessThan(1000);
    }
}
