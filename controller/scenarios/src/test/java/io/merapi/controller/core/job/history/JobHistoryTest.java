package io.merapi.controller.core.job.history;

import static io.merapi.controller.core.fixture.JobFixture.job;
import static io.merapi.controller.core.fixture.JobSpecs.policy;
import static io.merapi.controller.core.fixture.JobSpecs.task;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.Json;
import io.merapi.api.Keys;
import io.merapi.api.WireValues;
import io.merapi.api.batch.CancelAndRetry;
import io.merapi.api.bus.Action;
import io.merapi.api.history.Cause;
import io.merapi.api.history.HistoryFormat;
import io.merapi.api.history.JobHistory;
import io.merapi.controller.core.fixture.CrashReplay;
import io.merapi.controller.core.fixture.JobFixture;
import io.merapi.controller.core.job.plan.JobAction;
import io.merapi.controller.core.job.pod.NodeReachability;
import java.time.Duration;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class JobHistoryTest {
    private static final String BY_URGENT = "preempted by vcjob/urgent, which has a higher priority";
    private static final String OOM = "on node healthy failed with exit code 137 in container c (OOMKilled)";

    private static JobHistory history(JobFixture job) {
        return HistoryFormat.fromControlledResources(job.status().controlledResources());
    }

    /** Each run as "33s Kind: words", or "running". */
    private static List<String> runs(JobFixture job) {
        return history(job).runs().stream()
                .map(run -> run.isOpen() ? "running" : run.length(job.now()).toSeconds() + "s " + text(run.cause()))
                .toList();
    }

    private static List<String> podEvents(JobFixture job) {
        return history(job).podEvents().stream()
                .map(event -> event.cause().kind().wire() + ": " + event.describe())
                .toList();
    }

    private static String text(Cause cause) {
        return cause.kind().wire() + ": " + cause.describe();
    }

    /** Also checks that a crash of the controller after any write changes no cause. */
    private static JobFixture withCrashes(JobFixture start, UnaryOperator<JobFixture> scenario) {
        return CrashReplay.replayWithCrashes(
                start,
                scenario,
                job -> List.of(
                        history(job).runs().stream()
                                .map(run -> String.valueOf(run.cause()))
                                .toList(),
                        podEvents(job)));
    }

    /** Moves the clock to this many seconds after the start of the open run. */
    private static JobFixture after(int seconds, JobFixture job) {
        return job.skip(job.now().until(history(job).runs().getLast().start().plusSeconds(seconds)));
    }

    private static JobFixture mark(JobFixture job, String reason, String message, String... pods) {
        for (String pod : pods) {
            job.editPod(pod, """
                    {status: {conditions: [{type: 'DisruptionTarget', status: 'True', reason: '%s', message: %s,
                                            lastTransitionTime: '%s'}]}}""".formatted(reason, Json.text(message), WireValues.formatTime(job.now())));
        }
        return job;
    }

    private static JobFixture preempt(JobFixture job, String... pods) {
        mark(job, "PreemptionByScheduler", "merapi: " + BY_URGENT, pods);
        List.of(pods).forEach(job::terminate);
        return job;
    }

    private static JobFixture runOutOfMemory(JobFixture job, String pod) {
        return job.editPod(pod, """
                {status: {phase: 'Failed', containerStatuses: [{name: 'c',
                  state: {terminated: {exitCode: 137, reason: 'OOMKilled', finishedAt: '%s'}}}]}}""".formatted(WireValues.formatTime(job.now())));
    }

    @Test
    void aJobThatRunsOnceWritesItsStatusNoMoreOftenForItsHistory() {
        JobFixture job = job("", task("w", 2));
        while (job.pods().size() < 2) {
            job.reconcileOnce();
        }
        after(90, job.setAllPhases("Running").runUntilIdle())
                .setAllPhases("Succeeded")
                .runUntilIdle();

        assertThat(runs(job)).containsExactly("90s Completed: 2 of 2 pods succeeded");
        assertThat(job.countWrites(JobAction.WriteStatus.class)).isEqualTo(2);
    }

    @Test
    void aPreemptedJobSaysByWhomAndItsWaitIsNoRunningTime() {
        JobFixture job = withCrashes(job("", task("w", 2)), each -> {
            mark(after(33, each.startPods()), "PreemptionByScheduler", "merapi: " + BY_URGENT, "j-w-0", "j-w-1");
            for (String pod : List.of("j-w-0", "j-w-1")) {
                each.terminate(pod).advanceSeconds(2);
                assertThat(each.state()).isEqualTo("Running BeingPreempted");
                assertThat(each.message()).isEqualTo("it is being " + BY_URGENT + "; waiting for its pods to stop");
            }
            each.delete("j-w-0").delete("j-w-1").advanceSeconds(600);
            assertThat(each.state()).isEqualTo("Pending Starting");
            return after(7, each.startPods()).setAllPhases("Succeeded");
        });

        assertThat(runs(job)).containsExactly("33s Preempted: " + BY_URGENT, "7s Completed: 2 of 2 pods succeeded");
        assertThat(podEvents(job)).isEmpty();
        assertThat(job.status().runningDuration()).isEqualTo("40s");
    }

    @Test
    void anEvictionThatIsCalledOffEndsNoRun() {
        JobFixture job = job("", task("w", 1)).startPods();

        mark(job, "PreemptionByScheduler", "merapi: " + BY_URGENT, "j-w-0").advanceSeconds(5);

        assertThat(runs(job)).containsExactly("running");
        assertThat(podEvents(job)).isEmpty();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            PreemptionByScheduler  | merapi: reclaimed for vcjob/a in ml: its share | Reclaimed: reclaimed for vcjob/a in ml: its share
            PreemptionByScheduler  | merapi: evicted for NodeReservation repair     | Evicted: pod j-w-0 on node healthy: evicted for NodeReservation repair
            PreemptionByScheduler  | default-scheduler: preempting                  | Preempted: pod j-w-0 on node healthy: default-scheduler: preempting
            EvictionByEvictionAPI  | Eviction API: evicting                         | Evicted: pod j-w-0 on node healthy: evicted through the Eviction API, as by a drain
            DeletionByTaintManager | Taint manager: deleting                        | Evicted: pod j-w-0 on node healthy: evicted for a NoExecute taint on the node
            DeletionByPodGC        | PodGC: node no longer exists                   | NodeLost: pod j-w-0 on node healthy: the node is gone or out of service
            """)
    void eachDisruptionHasItsCauseEvenIfThePodIsGoneAtOnce(String reason, String message, String cause) {
        for (String policies : List.of("", policy("PodEvicted", "RestartTask"))) {
            JobFixture job = job(policies, task("w", 2)).startPods();

            mark(after(20, job), reason, message, "j-w-0").delete("j-w-0").startPods();

            assertThat(runs(job))
                    .containsExactly(
                            "20s " + cause + (policies.isEmpty() ? "" : "; the policy for that is RestartTask"),
                            "running");
            assertThat(podEvents(job)).isEmpty();
        }
    }

    @Test
    void aPodThatIsEvictedFromADeadNodeIsLostWithIt() {
        JobFixture job = job("", task("w", 1)).runUntilIdle();
        job.editPod("j-w-0", "{spec: {nodeName: 'n'}}").startPods().setNode(NodeReachability.UNREACHABLE);

        mark(after(300, job), "DeletionByTaintManager", "", "j-w-0")
                .terminate("j-w-0")
                .advanceSeconds(60);

        assertThat(runs(job)).containsExactly("300s NodeLost: pod j-w-0 on node n: the node is unreachable");
        assertThat(podEvents(job)).isEmpty();
    }

    @Test
    void aPeerThatFailsFirstIsNotBlamedForADeadNode() {
        JobFixture job = job(policy("PodFailed", "RestartJob"), task("w", 2)).runUntilIdle();
        job.editPod("j-w-0", "{spec: {nodeName: 'n'}}").startPods().setNode(NodeReachability.UNREACHABLE);

        after(50, job).exit("j-w-1", 1).advanceSeconds(1);

        assertThat(runs(job))
                .containsExactly("50s NodeLost: pod j-w-0 on node n: the node is unreachable;"
                        + " the policy for that is RestartJob");
        assertThat(podEvents(job)).singleElement().asString().contains("j-w-1 on node healthy failed with exit code 1");
    }

    @Test
    void eachAttemptKeepsItsPodExitCodeAndNode() {
        JobFixture job = withCrashes(job("maxRetry: 2, " + policy("PodFailed", "RestartJob"), task("w", 2)), each -> {
            runOutOfMemory(after(10, each.startPods()), "j-w-1");
            return after(20, each.startPods()).exit("j-w-0", 3);
        });

        assertThat(runs(job))
                .containsExactly(
                        "10s Failed: pod j-w-1 " + OOM + "; the policy for that is RestartJob",
                        "20s Failed: pod j-w-0 on node healthy failed with exit code 3;"
                                + " the job has used all 2 of its attempts");
        assertThat(podEvents(job)).isEmpty();
        assertThat(job.status().runningDuration()).isEqualTo("30s");
    }

    @Test
    void aJobThatFailsByItsResultsNamesThePodThatFailedFirst() {
        JobFixture job = job("", task("w", 2)).startPods();

        runOutOfMemory(after(10, job), "j-w-1").runUntilIdle();
        after(15, job).exit("j-w-0", 1).runUntilIdle();

        assertThat(runs(job)).singleElement().asString().startsWith("15s Failed: pod j-w-1 " + OOM + "; ");
        assertThat(podEvents(job))
                .containsExactly(
                        "Failed: pod j-w-1 " + OOM, "Failed: pod j-w-0 on node healthy failed with exit code 1");
    }

    @Test
    void aRestartAfterATimeoutStillNamesThePodThatWasDeletedMeanwhile() {
        JobFixture job = job(policy("PodFailed", "RestartJob", "timeout: '2m'"), task("w", 2))
                .startPods();

        runOutOfMemory(job, "j-w-1").advanceSeconds(5).forceDelete("j-w-1").advanceSeconds(150);

        assertThat(runs(job))
                .singleElement()
                .asString()
                .endsWith("Failed: pod j-w-1 " + OOM + "; the policy for that is RestartJob");
    }

    @ParameterizedTest
    @ValueSource(strings = {"RestartPod", "RestartTask"})
    void aRestartOfSomePodsEndsNoRunWhileTheMinimumRuns(String action) {
        JobFixture job = withCrashes(
                job("minAvailable: 1, " + policy("PodFailed", action), task("a", 1), task("w", 2)),
                each -> runOutOfMemory(each.startPods(), "j-w-1").startPods());

        assertThat(runs(job)).containsExactly("running");
        assertThat(podEvents(job)).containsExactly("Failed: pod j-w-1 " + OOM + "; the policy for that is " + action);
    }

    @Test
    void preemptedPodsAboveTheMinimumAreOnePodEventEachTime() {
        JobFixture job = withCrashes(job("minAvailable: 1", task("w", 3)), each -> {
            for (int round = 0; round < 2; round++) {
                preempt(each.startPods().advanceSeconds(5), "j-w-1", "j-w-2").advanceSeconds(10);
                each.delete("j-w-1").advanceSeconds(10).delete("j-w-2");
            }
            return each.startPods();
        });

        assertThat(runs(job)).containsExactly("running");
        assertThat(podEvents(job))
                .hasSize(2)
                .containsOnly("Preempted: pod j-w-2 on node healthy: " + BY_URGENT + " (and 1 more pod)");
    }

    @Test
    void aDeletedPodIsToldFromAnEvictedOne() {
        JobFixture job = job("", task("w", 1)).startPods();

        after(5, job).terminate("j-w-0").advanceSeconds(100);
        assertThat(job.state()).isEqualTo("Running WaitingForOldPods");
        after(5, job.delete("j-w-0").startPods()).forceDelete("j-w-0").runUntilIdle();

        assertThat(runs(job)).hasSize(2).containsOnly("5s Deleted: pod j-w-0 on node healthy: deleted before it ended");
        assertThat(podEvents(job)).isEmpty();
    }

    @Test
    void aPodThatWentWhileTheControllerWasDownHasNoInventedCause() {
        JobFixture job = job("", task("w", 2)).startPods();

        preempt(after(5, job), "j-w-0").delete("j-w-0").restartController().runUntilIdle();

        assertThat(runs(job)).containsExactly("5s Unknown: a pod was gone by this time, and nothing recorded why");
    }

    @Test
    void aRunThatTheControllerNeverSawHasThePodsOwnTimes() {
        JobFixture job = job("", task("w", 1)).runUntilIdle();
        job.editPod("j-w-0", """
                {status: {phase: 'Succeeded', containerStatuses: [
                  {state: {terminated: {exitCode: 0, startedAt: '%s', finishedAt: '%s'}}}]}}""".formatted(
                        WireValues.formatTime(job.now().plusSeconds(100)),
                        WireValues.formatTime(job.now().plusSeconds(142))));

        job.skip(Duration.ofHours(1)).restartController().runUntilIdle();

        assertThat(job.status().runningDuration()).isEqualTo("42s");
    }

    @Test
    void whatUsersAskForEndsARunToo() {
        JobFixture job = withCrashes(job("", task("w", 2)), each -> {
            after(10, each.startPods()).annotate(Keys.SUSPEND, "true").advanceSeconds(500);
            after(20, each.annotate(Keys.SUSPEND, "false").startPods()).command(Action.RESTART_JOB);
            return after(30, each.startPods()).command(Action.TERMINATE_JOB);
        });

        assertThat(runs(job))
                .containsExactly(
                        "10s Suspended: the annotation merapi.io/suspend asked for it",
                        "20s Restarted: command c0 (RestartJob) asked for it",
                        "30s Terminated: command c1 (TerminateJob) asked for it");
        assertThat(podEvents(job)).isEmpty();
        assertThat(job.status().runningDuration()).isEqualTo("1m0s");
    }

    @Test
    void aJobThatIsCancelledAndRetriedKeepsItsRuns() {
        JobFixture job = job("", task("w", 2)).startPods();

        after(10, job)
                .annotate(Keys.CANCEL, job.job().at("/metadata/uid").asText())
                .advanceSeconds(100);
        job.edit("{metadata: {annotations: %s}}".formatted(CancelAndRetry.retrying("1")))
                .startPods();
        assertThat(job.status().runningDuration()).isNull();
        after(20, job).setAllPhases("Succeeded").runUntilIdle();

        assertThat(runs(job))
                .satisfiesExactly(
                        run -> assertThat(run).startsWith("10s Cancelled: "),
                        run -> assertThat(run).startsWith("20s Completed: "));
        assertThat(podEvents(job)).containsExactly("Retried: the job was retried");
        assertThat(job.status().runningDuration()).isEqualTo("30s");
    }

    @Test
    void aCancellationWhileSuspendedIsStillKnownAfterARetry() {
        JobFixture job = withCrashes(
                job("", task("w", 1)),
                each -> each.startPods()
                        .annotate(Keys.SUSPEND, "true")
                        .runUntilIdle()
                        .annotate(Keys.CANCEL, each.job().at("/metadata/uid").asText())
                        .runUntilIdle()
                        .edit("{metadata: {annotations: %s}}".formatted(CancelAndRetry.retrying("1")))
                        .startPods());

        assertThat(runs(job)).hasSize(2).endsWith("running");
        assertThat(podEvents(job)).containsExactly("Cancelled: the job was cancelled", "Retried: the job was retried");
    }

    @Test
    void aTimeLimitIsACause() {
        JobFixture job = job("", task("w", 1)).annotate(Keys.ACTIVE_DEADLINE, "5m");

        assertThat(runs(job.startPods().advanceSeconds(400)))
                .containsExactly(
                        "301s DeadlineExceeded: the job ran for longer than its merapi.io/active-deadline of 5m");
    }

    @Test
    void aJobThatEndsWithoutRunningHasNoRun() {
        JobFixture job = job("", task("w", 1))
                .advanceSeconds(100)
                .command(Action.TERMINATE_JOB)
                .runUntilIdle();

        assertThat(runs(job)).isEmpty();
        assertThat(podEvents(job)).containsExactly("Terminated: command c0 (TerminateJob) asked for it");
        assertThat(job.status().runningDuration()).isEqualTo("0s");
    }

    @Test
    void aSweepDoesNotRunWhileAllItsRemainingPodsWait() {
        JobFixture job = job("minAvailable: 1", task("w", 3)).runUntilIdle();

        after(10, job.markReady("j-w-0").runUntilIdle()).exit("j-w-0", 0).advanceSeconds(2);
        after(20, job.markReady("j-w-1").runUntilIdle()).exit("j-w-1", 1).advanceSeconds(3600);
        after(5, job.markReady("j-w-2").runUntilIdle()).exit("j-w-2", 0).runUntilIdle();

        assertThat(runs(job))
                .containsExactly(
                        "20s Waiting: no pod was left running, and the others had yet to start",
                        "5s Completed: 2 of 3 pods succeeded; completed with 1 failed pod");
        assertThat(job.message()).endsWith("completed with 1 failed pod");
        assertThat(job.status().runningDuration()).isEqualTo("25s");
    }

    @Test
    void aJobThatAPolicyCompletesCountsItsFailedPodsToo() {
        JobFixture job = job("", task("chief", 1, policy("TaskCompleted", "CompleteJob")), task("w", 3))
                .startPods();

        job.exit("j-w-0", 1).exit("j-w-1", 1).exit("j-chief-0", 0).runUntilIdle();

        assertThat(job.state()).isEqualTo("Completed TaskCompleted");
        assertThat(job.message()).endsWith("; completed with 2 failed pods");
    }

    @Test
    void aJobWithDependenciesRunsFromItsFirstTaskOn() {
        JobFixture job =
                job("", task("a", 1), task("b", 1, "dependsOn: {name: ['a']}")).runAllPods();

        assertThat(job.status().state().phase()).isEqualTo("Pending");
        assertThat(runs(job)).containsExactly("running");
    }

    @Test
    void onlyTheLatestRunsAreKeptButAllAreCounted() {
        JobFixture job = job("maxRetry: 30, " + policy("PodFailed", "RestartJob"), task("w", 1));
        for (int attempt = 1; attempt <= 30; attempt++) {
            after(10, job.startPods()).exit("j-w-0", attempt).runUntilIdle();
        }

        assertThat(runs(job)).hasSize(JobHistory.MAX_RUNS).last().asString().contains("exit code 30");
        assertThat(job.status().controlledResources())
                .containsEntry("merapi.io/history.run-0000", "10 earlier runs (1m40s)");
        assertThat(job.status().runningDuration()).isEqualTo("5m0s");
    }

    @Test
    void manyPodsWithHugeAndDifferentMessagesStayWithinTheBoundAndComeToRest() {
        JobFixture job = job("minAvailable: 1", task("w", 300)).startPods();
        IntStream.range(1, 150).forEach(index -> job.exit("j-w-" + index, 1));
        job.runUntilIdle();
        assertThat(podEvents(job)).singleElement().asString().endsWith("(and 148 more pods)");

        job.writes().clear();
        for (int index = 150; index < 300; index++) {
            mark(job.skip(Duration.ofMillis(100)), "Other", index + "\n" + "x".repeat(20_000), "j-w-" + index)
                    .terminate("j-w-" + index);
        }
        job.advanceSeconds(20).restartController().advanceSeconds(20);

        assertThat(podEvents(job)).hasSize(JobHistory.MAX_POD_EVENTS);
        assertThat(Json.text(job.status())).hasSizeLessThan(8_000);
        assertThat(job.countWrites(JobAction.WriteStatus.class)).isEqualTo(1);
    }

    @Test
    void aJobThatEndedBeforeHistoriesWereKeptIsLeftAsItIs() {
        JobFixture job = job("", task("w", 1)).startPods().exit("j-w-0", 1).runUntilIdle();
        job.edit("{status: {runningDuration: '5m0s', controlledResources: {'merapi.io/history.run-0001': null}}}");
        job.writes().clear();

        job.restartController().runUntilIdle();

        assertThat(job.writes()).isEmpty();
        assertThat(job.status().runningDuration()).isEqualTo("5m0s");
    }

    @Test
    void aJobThatStartedBeforeHistoriesWereKeptGetsItsRunningTimeRight() {
        JobFixture job = job("", task("w", 1)).startPods();

        after(100, job).edit("""
                {status: {controlledResources: {'merapi.io/history.run-0001': null, 'merapi.io/ran-before': '1h'}}}""").runUntilIdle();
        after(130, job).exit("j-w-0", 0).runUntilIdle();

        assertThat(job.status().runningDuration()).isEqualTo("1h2m10s");
    }
}
