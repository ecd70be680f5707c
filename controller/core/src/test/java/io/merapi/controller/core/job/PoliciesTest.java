package io.merapi.controller.core.job;

import static io.merapi.controller.core.job.Crashes.survived;
import static io.merapi.controller.core.job.World.job;
import static io.merapi.controller.core.job.World.on;
import static io.merapi.controller.core.job.World.task;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.batch.JobStatus;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Which policy an event meets, and when. */
class PoliciesTest {

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            containerStatuses: [{state: {terminated: {exitCode: 1}}}, {state: {terminated: {exitCode: 3}}}] | Terminated
            initContainerStatuses: [{state: {terminated: {exitCode: 3}}}]                                   | Terminated
            containerStatuses: [{state: {terminated: {exitCode: 4}}}]                                       | Aborted
            """)
    void theTasksPoliciesComeFirstAndSeeEveryContainer(String statuses, String phase) {
        World world = survived(
                job(on("PodFailed", "AbortJob"), task("w", 2, "policies: [{exitCode: 3, action: 'TerminateJob'}]")),
                each -> each.startPods().editPod("j-w-0", "{status: {phase: 'Failed', " + statuses + "}}"));

        assertThat(world.state()).isEqualTo(phase + " PodFailed");
        assertThat(world.status().failed()).isEqualTo(1);
    }

    @ParameterizedTest
    @CsvSource({"0, Completed TaskCompleted", "5, Terminated PodFailed"})
    void ofEventsThatWereMissedTheEarliestDecides(int masterDelay, String state) {
        World world = job(
                        on("PodFailed", "TerminateJob"), task("m", 1, on("TaskCompleted", "CompleteJob")), task("w", 2))
                .startPods();
        world.exit("j-w-0", 1);
        world.now = world.now.plusSeconds(masterDelay);

        assertThat(world.exit("j-m-0", 0).restartController().settle().state()).isEqualTo(state);
    }

    @Test
    void aTaskIsCompleteOnlyWithAllItsPods() {
        World start = job("", task("m", 2, on("TaskCompleted", "CompleteJob")), task("w", 1));
        assertThat(start.copy().startPods().exit("j-m-0", 0).settle().state()).isEqualTo("Running GangStarted");

        World world = survived(
                start,
                each -> each.startPods()
                        .exit("j-m-0", 0)
                        .settle()
                        .delete("j-m-0")
                        .exit("j-m-1", 0));

        assertThat(world.state()).isEqualTo("Completed TaskCompleted");
        assertThat(world.status().succeeded()).isEqualTo(2);
    }

    @Test
    void containersThatRestartTooOftenFailTheirTask() {
        String restarts =
                "{status: {initContainerStatuses: [{restartCount: 1}], containerStatuses: [{restartCount: 1}]}}";
        World world = job(on("TaskFailed", "TerminateJob"), task("w", 2))
                .startPods()
                .editPod("j-w-0", restarts)
                .settle();

        assertThat(world.state()).isEqualTo("Running GangStarted");
        assertThat(world.editPod("j-w-1", restarts).settle().state()).isEqualTo("Terminated TaskFailed");
    }

    @Test
    void aTimeoutDelaysTheActionAndOutlivesCrashesAndThePod() {
        World start = job("policies: [{exitCode: 2, action: 'RestartPod', timeout: '10m'}]", task("w", 1));
        UnaryOperator<World> almost = each -> each.startPods()
                .exit("j-w-0", 2)
                .settle()
                .delete("j-w-0")
                .restartController()
                .pass(590);

        assertThat(survived(start, each -> almost.apply(each).pass(20).startPods())
                        .status())
                .extracting(JobStatus::retryCount, JobStatus::running)
                .containsExactly(1, 1);
        assertThat(almost.apply(start.copy()).state()).isEqualTo("Running PolicyTimeout");
    }

    @ParameterizedTest
    @CsvSource({"true, Running GangStarted", "false, Aborted PodEvicted"})
    void anEvictionsTimerEndsWhenThePodRunsAgain(boolean runs, String state) {
        World world = survived(job(on("PodEvicted", "AbortJob", "timeout: '10m'"), task("w", 2)), each -> {
            each.startPods().delete("j-w-0").pass(300);
            return (runs ? each.startPods() : each.delete("j-w-0")).pass(315);
        });

        assertThat(world.state()).isEqualTo(state);
        assertThat(world.status().controlledResources()).doesNotContainKey(Timers.KEY);
    }

    @Test
    void onlyAPodThatIsStillPendingTimesOut() {
        World start = job(on("PodPending", "TerminateJob", "timeout: '10m'"), task("w", 2));

        assertThat(start.copy().pass(599).state()).isEqualTo("Pending Starting");
        assertThat(survived(start, each -> each.settle().ready("j-w-0").pass(605))
                        .message())
                .startsWith("pod j-w-1 stayed pending");
        assertThat(start.copy().startPods().restartController().pass(6000).state())
                .isEqualTo("Running GangStarted");
        assertThat(job(on("*", "TerminateJob"), task("w", 1)).pass(6000).state())
                .isEqualTo("Pending Starting");
    }

    @ParameterizedTest
    @CsvSource({"NotEnoughResources, 2", "NotEnoughTasks, 0"})
    void aSplitGangRaisesUnknownEachTime(String reason, int retries) {
        World world = job(on("Unknown", "RestartJob"), task("w", 2));
        for (int round = 0; round < 2; round++) {
            world.startPods()
                    .delete("j-w-0")
                    .settle()
                    .editGroup(
                            "{status: {phase: 'Unknown', conditions: [{type: 'Unschedulable', status: 'True', reason: '%s'}]}}"
                                    .formatted(reason))
                    .settle()
                    .editGroup("{status: {phase: 'Inqueue', conditions: []}}");
        }

        assertThat(world.status().retryCount()).isEqualTo(retries);
    }

    @Test
    void aBigJobThatFailsAllAtOnceCostsAFewWritesASecond() {
        World world = job(on("PodFailed", "RestartPod", "timeout: '1h'"), task("w", 300))
                .startPods();
        world.log.clear();
        for (int index = 0; index < 250; index++) {
            world.now = world.now.plusMillis(20);
            world.exit("j-w-" + index, 1).step();
        }

        assertThat(world.count(JobAction.WriteStatus.class)).isBetween(5L, 26L);
        assertThat(world.settle().status().controlledResources().get(Timers.KEY))
                .hasSizeLessThan(1000);
    }
}
