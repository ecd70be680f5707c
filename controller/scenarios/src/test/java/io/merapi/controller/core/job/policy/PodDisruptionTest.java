package io.merapi.controller.core.job.policy;

import static io.merapi.controller.core.fixture.CrashReplay.replayWithCrashes;
import static io.merapi.controller.core.fixture.JobFixture.job;
import static io.merapi.controller.core.fixture.JobSpecs.policy;
import static io.merapi.controller.core.fixture.JobSpecs.task;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.Json;
import io.merapi.api.batch.JobStatus;
import io.merapi.controller.core.fixture.JobFixture;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A disruption that is not the job's fault spends no retry. The reasons and messages are those of Kubernetes 1.34. */
class PodDisruptionTest {
    private static final String BOTH = "policies: [{events: ['PodEvicted', 'PodFailed'], action: 'RestartJob'}]";
    private static final String LOW =
            "The node was low on resource: memory. Threshold quantity: 100Mi, available: 5Mi. ";
    private static final String SHUTDOWN =
            byKubelet("Terminated", "Pod was terminated in response to imminent node shutdown.");

    private static String disruptionTarget(String reason) {
        return "{status: {conditions: [{type: 'DisruptionTarget', status: 'True', reason: '%s'}]}}".formatted(reason);
    }

    private static String byKubelet(String reason, String message) {
        return """
                {status: {phase: 'Failed', reason: '%s', message: %s,
                          conditions: [{type: 'DisruptionTarget', status: 'True', reason: 'TerminationByKubelet', message: %2$s}]}}""".formatted(reason, Json.text(message));
    }

    /**
     * A pod that is evicted for exceeding its own limits, for which the kubelet sets no DisruptionTarget condition.
     */
    private static String pastLimit(String message) {
        return "{status: {phase: 'Failed', reason: 'Evicted', message: %s}}".formatted(Json.text(message));
    }

    private static List<Integer> restartsAndRetries(JobFixture job) {
        JobStatus status = job.status();
        assertThat(job.state()).isEqualTo("Running GangStarted");
        return List.of(status.version(), status.retryCount());
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "EvictionByEvictionAPI",
                "DeletionByTaintManager",
                "DeletionByDeviceTaintManager",
                "DeletionByPodGC",
                "PreemptionByScheduler"
            })
    void anyNumberOfEvictionsSpendsNoRetry(String reason) {
        JobFixture job = replayWithCrashes(job(policy("PodEvicted", "RestartJob"), task("w", 2)), each -> {
            for (int round = 0; round < 4; round++) {
                each.startPods()
                        .editPod("j-w-0", disruptionTarget(reason))
                        .terminate("j-w-0")
                        .runUntilIdle()
                        .delete("j-w-0");
            }
            return each.startPods();
        });

        assertThat(restartsAndRetries(job)).containsExactly(4, 0);
    }

    static Stream<Arguments> stoppedByKubelet() {
        List<Arguments> cases = List.of(
                Arguments.of(SHUTDOWN, 0),
                Arguments.of(SHUTDOWN.replace("Failed", "Succeeded"), 0),
                Arguments.of(byKubelet("Preempting", "Preempted in order to admit critical pod"), 0),
                Arguments.of(byKubelet("Evicted", LOW), 0),
                Arguments.of(
                        byKubelet(
                                "Evicted",
                                LOW + "Pod j-w-0 was using 900Mi, request is 1Gi, has larger consumption of memory. "
                                        + "Container c was using 900Mi, request is 0, has larger consumption of memory. "),
                        0),
                Arguments.of(
                        byKubelet(
                                "Evicted",
                                LOW + "Pod j-w-0 was using 1100Mi, request is 1Gi, has larger consumption of memory. "),
                        1),
                Arguments.of(
                        byKubelet(
                                "Evicted",
                                LOW + "Container c was using 2Gi, request is 1Gi, has larger consumption of memory. "),
                        1),
                Arguments.of(pastLimit("Usage of EmptyDir volume \"tmp\" exceeds the limit \"1Gi\". "), 1),
                Arguments.of(pastLimit("Container c exceeded its local ephemeral storage limit \"1Gi\". "), 1),
                Arguments.of(
                        pastLimit("Pod ephemeral local storage usage exceeds the total limit of containers 1Gi. "), 1));
        return Stream.of(BOTH, policy("PodEvicted", "RestartJob"), policy("PodEvicted", "RestartJob", "timeout: '5s'"))
                .flatMap(policy -> cases.stream().map(each -> Arguments.of(policy, each.get()[0], each.get()[1])));
    }

    @ParameterizedTest
    @MethodSource("stoppedByKubelet")
    void aPodThatItsKubeletStopsSpendsARetryOnlyIfItUsedTooMuch(String policy, String status, int retries) {
        JobFixture job = replayWithCrashes(
                job(policy, task("w", 2)),
                each -> each.startPods()
                        .editPod("j-w-0", status)
                        .advanceSeconds(10)
                        .startPods());

        assertThat(restartsAndRetries(job)).containsExactly(1, retries);
    }

    @ParameterizedTest
    @ValueSource(strings = {"0s", "5s"})
    void aPolicyForFailuresStillReactsToANodesShutdown(String timeout) {
        JobFixture job = replayWithCrashes(
                job(policy("PodFailed", "RestartJob", "timeout: '" + timeout + "'"), task("w", 2)),
                each -> each.startPods()
                        .editPod("j-w-0", SHUTDOWN)
                        .advanceSeconds(10)
                        .startPods());

        assertThat(restartsAndRetries(job)).containsExactly(1, 0);
    }

    @ParameterizedTest
    @CsvSource({"Unknown, Unknown, 0", "ContainerStatusUnknown, Unknown, 0", "Unknown, Error, 1", "OOMKilled, Error, 1"
    })
    void containersThatVanishInARebootSpendNoRetry(String first, String second, int retries) {
        String status = """
                {status: {phase: 'Failed', containerStatuses: [{state: {terminated: {exitCode: 255, reason: '%s'}}},
                                                               {state: {terminated: {exitCode: 137, reason: '%s'}}}]}}""".formatted(first, second);

        JobFixture job =
                job(BOTH, task("w", 2)).startPods().editPod("j-w-0", status).startPods();

        assertThat(restartsAndRetries(job)).containsExactly(1, retries);
    }

    @Test
    void withNoPolicyAPodThatANodesShutdownStopsIsReplaced() {
        JobFixture job = replayWithCrashes(
                job("", task("w", 2)),
                each -> each.startPods().editPod("j-w-0", SHUTDOWN).startPods());

        assertThat(job.createdPods()).containsExactly("j-w-0", "j-w-0", "j-w-1");
        assertThat(job.status())
                .extracting(JobStatus::running, JobStatus::failed)
                .containsExactly(2, 0);
    }

    @Test
    void aPodThatSucceedsBeforeItsEvictionReachesItHasSucceeded() {
        JobFixture job = job(BOTH, task("w", 1))
                .startPods()
                .editPod("j-w-0", disruptionTarget("EvictionByEvictionAPI"))
                .exit("j-w-0", 0);

        assertThat(job.runUntilIdle().state()).isEqualTo("Completed PodsSucceeded");
    }

    @Test
    void aConditionThatKubernetesHasTakenBackExcusesNothing() {
        JobFixture job = job(BOTH, task("w", 2))
                .startPods()
                .editPod("j-w-0", disruptionTarget("EvictionByEvictionAPI").replace("True", "False"))
                .exit("j-w-0", 1);

        assertThat(restartsAndRetries(job.startPods())).containsExactly(1, 1);
    }

    @ParameterizedTest
    @ValueSource(strings = {"0s", "5s"})
    void aPodThatGoesWhileTheControllerIsDownSpendsNoRetry(String timeout) {
        JobFixture job = replayWithCrashes(
                job(policy("PodEvicted", "RestartJob", "timeout: '" + timeout + "'"), task("w", 2)),
                each -> each.startPods()
                        .delete("j-w-0")
                        .restartController()
                        .advanceSeconds(10)
                        .startPods());

        assertThat(restartsAndRetries(job)).containsExactly(1, 0);
    }

    @Test
    void aPlainDeletionThatTheControllerHasSeenSpendsARetryAfterItsRestartToo() {
        JobFixture job = replayWithCrashes(
                job(policy("PodEvicted", "RestartJob"), task("w", 2)),
                each -> each.startPods()
                        .terminate("j-w-0")
                        .runUntilIdle()
                        .delete("j-w-0")
                        .restartController()
                        .startPods());

        assertThat(restartsAndRetries(job)).containsExactly(1, 1);
    }

    @ParameterizedTest
    @ValueSource(strings = {"RestartJob", "RestartTask"})
    void aPeerThatFailsWhileAPodIsDrainedSpendsNoRetryButALaterFailureDoes(String action) {
        JobFixture job = job(policy("PodFailed", action), task("w", 2))
                .startPods()
                .editPod("j-w-0", disruptionTarget("EvictionByEvictionAPI"))
                .terminate("j-w-0")
                .exit("j-w-1", 1)
                .runUntilIdle()
                .delete("j-w-0")
                .startPods();
        assertThat(job.createdPods()).hasSize(4);
        assertThat(job.status().retryCount()).isZero();

        assertThat(job.exit("j-w-1", 1).startPods().status().retryCount()).isOne();
    }

    @Test
    void aDisruptionExcusesNoRestartThatLeavesItsPodOut() {
        JobFixture job = job(policy("PodFailed", "RestartPod"), task("w", 2))
                .startPods()
                .editPod("j-w-0", disruptionTarget("EvictionByEvictionAPI"))
                .terminate("j-w-0")
                .exit("j-w-1", 1);

        assertThat(job.runUntilIdle().status().retryCount()).isOne();
    }

    @Test
    void aReplacementsOwnFailureSpendsARetry() {
        JobFixture job = job(policy("PodFailed", "RestartJob"), task("w", 2))
                .startPods()
                .editPod("j-w-0", disruptionTarget("EvictionByEvictionAPI"))
                .delete("j-w-0")
                .runUntilIdle()
                .exit("j-w-0", 1);

        assertThat(restartsAndRetries(job.startPods())).containsExactly(1, 1);
    }
}
