package io.merapi.scheduler.history;

import static io.merapi.scheduler.fixture.JobWrapper.job;
import static io.merapi.scheduler.fixture.SchedulerConfigs.WITH_PREEMPTION;
import static io.merapi.scheduler.fixture.TaskWrapper.pods;
import static io.merapi.scheduler.fixture.TaskWrapper.task;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.Keys;
import io.merapi.api.history.Cause;
import io.merapi.api.history.CauseKind;
import io.merapi.api.history.HistoryFormat;
import io.merapi.api.history.JobHistory;
import io.merapi.api.history.WorkloadEnd;
import io.merapi.scheduler.fixture.JobWrapper;
import io.merapi.scheduler.fixture.JobWrapper.PodOwner;
import io.merapi.scheduler.fixture.PodWrapper;
import io.merapi.scheduler.fixture.SchedulerFixture;
import io.merapi.scheduler.fixture.TaskWrapper;
import io.merapi.scheduler.plan.Effect;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The history that the scheduler keeps on a PodGroup that is not a vcjob's. */
class GroupHistoryTest {
    private static final String PREEMPTED = "preempted by podgroup/urgent, which has a higher priority";

    private final SchedulerFixture cluster =
            new SchedulerFixture().configure(WITH_PREEMPTION).addNodes(1, 4);
    private final Instant start = cluster.now();

    /** Starts the group "g", whose owner replaces no pod. */
    private SchedulerFixture start(TaskWrapper task) {
        cluster.add(job("g", task).owner(PodOwner.CREATES_NO_PODS));
        for (int index = 0; index < task.replicas; index++) {
            addPod(index);
        }
        return cluster.runUntilIdle();
    }

    private PodWrapper addPod(int index) {
        return cluster.createPod(cluster.job("g"), cluster.job("g").tasks.getFirst(), index);
    }

    private PodWrapper pod(int index) {
        return cluster.pod("g-w-" + index);
    }

    private static JobWrapper urgent(int pods) {
        return job("urgent", pods(pods)).priority("high");
    }

    private JobHistory history() {
        return HistoryFormat.fromAnnotation(cluster.job("g").annotations.get(Keys.HISTORY));
    }

    /** With times in seconds from the test's start. */
    private List<String> runs() {
        return history().runs().stream()
                .map(run -> Duration.between(start, run.start()).toSeconds() + "-"
                        + (run.isOpen()
                                ? ""
                                : Duration.between(start, run.end()).toSeconds() + " "
                                        + run.cause().kind().wire() + ": "
                                        + run.cause().describe()))
                .toList();
    }

    private List<String> events() {
        return history().podEvents().stream().map(event -> event.describe()).toList();
    }

    private static String failure(int index, int code) {
        return "pod g-w-%d on node n0 failed with exit code %d in container main".formatted(index, code);
    }

    @Test
    void aGroupWhoseOnlyPodFailsKeepsThePhaseCompletedAndRecordsTheFailure() {
        start(pods(1)).advanceSeconds(33);
        assertThat(runs()).containsExactly("0-");

        cluster.exit(pod(0), 1).assertSteadyState().delete(pod(0)).assertSteadyState();

        assertThat(cluster.job("g").phase()).isEqualTo("Completed");
        assertThat(runs()).containsExactly("0-33 Failed: " + failure(0, 1));
        assertThat(events()).isEmpty();
    }

    @Test
    void theHistoryOfAGroupThatStartsAtOnceAndCompletesCostsNoWrite() {
        List<Effect> effects = cluster.effectsOf(
                () -> start(pods(1)).advanceSeconds(20).exit(pod(0), 0).advanceSeconds(20));

        assertThat(runs()).containsExactly("0-20 Completed: 1 pod succeeded");
        assertThat(effects.stream()
                        .filter(Effect.UpdatePodGroupStatus.class::isInstance)
                        .map(effect -> ((Effect.UpdatePodGroupStatus) effect).status())
                        .map(status -> List.of(status.phase(), status.running(), status.conditions())))
                .hasSizeBetween(2, 3)
                .doesNotHaveDuplicates();
    }

    @Test
    void aVcjobsGroupHasNone() {
        cluster.add(job("g", pods(1))).advanceSeconds(5).completePods("g").assertSteadyState();

        assertThat(cluster.job("g").annotations).doesNotContainKey(Keys.HISTORY);
    }

    @Test
    void aPodThatFailsAndIsDeletedBetweenTwoCyclesIsRecorded() {
        start(pods(1)).advanceSeconds(5).exit(pod(0), 7).delete(pod(0)).assertSteadyState();

        assertThat(runs()).containsExactly("0-5 Failed: " + failure(0, 7));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void theCauseIsTheFirstPodThatTheGangLost(boolean restart) {
        start(pods(4)).advanceSeconds(10).exit(pod(2), 137).advanceSeconds(2).delete(pod(2));
        if (restart) {
            cluster.restartScheduler();
        }
        cluster.advanceSeconds(18);
        assertThat(runs()).containsExactly("0-");
        assertThat(events()).containsExactly(failure(2, 137));

        cluster.exit(pod(0), 1).exit(pod(1), 1).terminate(pod(3)).runUntilIdle();
        cluster.removeTerminatingPods().assertSteadyState();

        assertThat(runs()).containsExactly("0-30 Failed: " + failure(2, 137));
        assertThat(events()).containsExactly(failure(0, 1) + " (and 1 more pod)");
    }

    @Test
    void aGangHasFailedIfOnePodFailedAndTheOthersSucceededLater() {
        start(pods(2))
                .advanceSeconds(5)
                .exit(pod(0), 3)
                .advanceSeconds(5)
                .exit(pod(1), 0)
                .assertSteadyState();

        assertThat(runs()).containsExactly("0-10 Failed: " + failure(0, 3));
    }

    @Test
    void aGangThatMadeUpForAFailedPodCompletesAndSaysSo() {
        start(pods(2)).advanceSeconds(5).exit(pod(0), 3).advanceSeconds(5);
        addPod(2);
        cluster.advanceSeconds(5).restartScheduler().advanceSeconds(5);
        cluster.exit(pod(1), 0).exit(pod(2), 0).assertSteadyState();

        assertThat(runs()).containsExactly("0-20 Completed: 2 pods succeeded; completed with 1 failed pod");
        assertThat(events()).containsExactly(failure(0, 3));
    }

    @Test
    void eachAttemptOfAnOwnerThatRetriesIsARun() {
        start(pods(1)).advanceSeconds(5).exit(pod(0), 0).advanceSeconds(5);
        addPod(1);
        cluster.advanceSeconds(5).exit(pod(1), 2).advanceSeconds(5);
        addPod(2);
        cluster.advanceSeconds(5)
                .restartScheduler()
                .advanceSeconds(5)
                .exit(pod(2), 4)
                .assertSteadyState();

        assertThat(runs())
                .containsExactly(
                        "0-5 Completed: 1 pod succeeded",
                        "10-15 Failed: " + failure(1, 2),
                        "20-30 Failed: " + failure(2, 4));
        assertThat(events()).isEmpty();
    }

    @Test
    void aSparkApplicationEndsAsItsDriverDoes() {
        JobWrapper spark = job("g", task("driver", 1).label("spark-role", "driver"), task("executor", 1))
                .minAvailable(1)
                .owner(PodOwner.CREATES_PODS_AT_ONCE);
        cluster.add(spark)
                .advanceSeconds(5)
                .exit(cluster.pod("g-driver-0"), 101)
                .advanceSeconds(5);
        cluster.exit(cluster.pod("g-executor-0"), 0).assertSteadyState();

        assertThat(runs()).singleElement().asString().startsWith("0-10 Failed: pod g-driver-0");
    }

    @Test
    void aRunThatEndsWhileNoSchedulerRunsHasItsTrueEnd() {
        start(pods(1))
                .advanceSeconds(5)
                .exit(pod(0), 1)
                .stopSchedulerFor(Duration.ofMinutes(5))
                .assertSteadyState();

        assertThat(runs()).containsExactly("0-5 Failed: " + failure(0, 1));
    }

    @Test
    void aRunWhosePodsWentUnseenHasNoCause() {
        start(pods(1)).advanceSeconds(5).delete(pod(0)).restartScheduler().assertSteadyState();

        assertThat(runs()).singleElement().asString().startsWith("0-5 Unknown");
    }

    @Test
    void aPodThatIsDeletedOnAnUnreachableNodeWasLostWithIt() {
        start(pods(1)).advanceSeconds(5);
        cluster.node("n0").ready = false;
        cluster.add(cluster.node("n0")).terminate(pod(0)).runUntilIdle();

        assertThat(runs()).containsExactly("0-5 NodeLost: pod g-w-0 on node n0: the node is unreachable");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void theRunOfASuspendedBatchJobEndsAsSuspended(boolean suspensionIsSeenFirst) {
        start(pods(1)).advanceSeconds(5);
        if (suspensionIsSeenFirst) {
            reportSuspension();
        }
        cluster.terminate(pod(0)).advanceSeconds(1);
        if (!suspensionIsSeenFirst) {
            reportSuspension();
        }

        assertThat(runs()).containsExactly("0-5 Suspended: Job suspended");
    }

    @Test
    void aLaterSuspensionDoesNotChangeTheCauseOfARun() {
        start(pods(1)).advanceSeconds(5).terminate(pod(0)).advanceSeconds(60);
        reportSuspension();

        assertThat(runs()).containsExactly("0-5 Deleted: pod g-w-0 on node n0: deleted before it ended");
    }

    private void reportSuspension() {
        var end = new WorkloadEnd(cluster.now(), Cause.of(CauseKind.SUSPENDED, "Job suspended"));
        cluster.add(cluster.job("g").annotated(Keys.WORKLOAD_END, end.toAnnotation()))
                .runUntilIdle();
    }

    @Test
    void aPodThatIsDeletedInACrashLoopTellsItsLastExitCode() {
        start(pods(1)).advanceSeconds(5);
        cluster.restartContainer(pod(0), 137);
        cluster.terminate(pod(0)).runUntilIdle();

        assertThat(runs())
                .containsExactly(
                        "0-5 Deleted: pod g-w-0 on node n0: deleted before it ended; its container main had last"
                                + " failed with exit code 137");
    }

    @Test
    void aVictimNamesItsPreemptorInItsGracePeriodAndAfterwards() {
        start(pods(4))
                .keepEvictedPodsTerminating()
                .advanceSeconds(33)
                .add(urgent(4))
                .advanceSeconds(5);
        cluster.restartScheduler().advanceSeconds(5);

        assertThat(cluster.job("g").reason()).isEqualTo("BeingPreempted");
        assertThat(cluster.job("g").message()).isEqualTo("it is being " + PREEMPTED);
        assertThat(runs()).containsExactly("0-33 Preempted: " + PREEMPTED);

        cluster.removeTerminatingPods().runUntilIdle();
        List.of(0, 1, 2, 3).forEach(this::addPod);
        cluster.advanceSeconds(17);
        assertThat(cluster.job("g").reason()).isEqualTo("NotEnoughResources");

        cluster.completePods("urgent").assertSteadyState();
        assertThat(runs()).containsExactly("0-33 Preempted: " + PREEMPTED, "60-");
        assertThat(events()).isEmpty();
    }

    @Test
    void aVictimThatNeverLeavesGetsItsWaitReasonBack() {
        start(pods(4))
                .keepEvictedPodsTerminating()
                .advanceSeconds(5)
                .add(urgent(4))
                .advanceSeconds(200);

        assertThat(cluster.job("g").reason()).isEqualTo("NotEnoughTasks");
    }

    @Test
    void thePreemptorIsKnownAfterACrashInTheMiddleOfAnEviction() {
        start(pods(4)).advanceSeconds(10).crashAfterDeletions(1).add(urgent(4)).assertSteadyState();

        assertThat(runs()).containsExactly("0-10 Preempted: " + PREEMPTED);
    }

    @Test
    void anEvictionThatIsCalledOffEndsNoRun() {
        start(pods(4)).refuseHoldWrites().advanceSeconds(10).add(urgent(4)).advanceSeconds(30);
        cluster.deleteJob("urgent").assertSteadyState();

        assertThat(runs()).containsExactly("0-");
    }

    @Test
    void aGangThatLosesExtraPodsRunsOn() {
        start(pods(4).minAvailable(1)).keepEvictedPodsTerminating().advanceSeconds(10);
        cluster.add(urgent(2)).advanceSeconds(5).restartScheduler().advanceSeconds(5);

        assertThat(cluster.job("g").condition()).isEqualTo("Scheduled");
        assertThat(cluster.job("g").message()).isEqualTo("part of it is being " + PREEMPTED);
        assertThat(runs()).containsExactly("0-");
        assertThat(events()).singleElement().asString().endsWith(PREEMPTED + " (and 1 more pod)");
    }

    @Test
    void onlyTheLatestRunsAreKept() {
        start(pods(1));
        for (int attempt = 0; attempt < 50; attempt++) {
            cluster.advanceSeconds(2).exit(pod(0), 1).advanceSeconds(1).delete(pod(0));
            addPod(0);
        }
        cluster.assertSteadyState();

        assertThat(history().runs()).hasSize(JobHistory.MAX_RUNS);
        assertThat(history().droppedRuns()).isEqualTo(51 - JobHistory.MAX_RUNS);
    }

    @Test
    void aHistoryThatTheOwnerErasesIsWrittenAgain() {
        start(pods(1)).advanceSeconds(5).exit(pod(0), 1).advanceSeconds(5).delete(pod(0));
        cluster.job("g").annotations.remove(Keys.HISTORY);
        cluster.add(cluster.job("g")).assertSteadyState();

        assertThat(runs()).containsExactly("0-5 Failed: " + failure(0, 1));
    }

    @ParameterizedTest
    @ValueSource(strings = {"run-0001: 2020-01-01T00:00:00Z to now", "{not a history"})
    void aHistoryThatCameWithTheManifestIsDropped(String text) {
        cluster.add(job("g", pods(1)).owner(PodOwner.CREATES_PODS_AT_ONCE).annotated(Keys.HISTORY, text))
                .markInqueue("g")
                .assertSteadyState();

        assertThat(runs()).containsExactly("0-");
    }
}
