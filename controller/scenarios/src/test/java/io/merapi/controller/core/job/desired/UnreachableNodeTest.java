package io.merapi.controller.core.job.desired;

import static io.merapi.controller.core.fixture.CrashReplay.replayWithCrashes;
import static io.merapi.controller.core.fixture.JobFixture.job;
import static io.merapi.controller.core.fixture.JobSpecs.policy;
import static io.merapi.controller.core.fixture.JobSpecs.task;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.Keys;
import io.merapi.api.WireValues;
import io.merapi.api.batch.JobStatus;
import io.merapi.api.bus.Action;
import io.merapi.controller.core.fixture.JobFixture;
import io.merapi.controller.core.job.plan.JobAction;
import io.merapi.controller.core.job.pod.NodeReachability;
import io.merapi.controller.core.write.EventContent;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What becomes of a job when the node of its pod j-w-1 dies, and no kubelet confirms the pod's deletion. */
class UnreachableNodeTest {
    private static final String POD = "j-w-1";
    private static final String WRITES = """
            template: {spec: {volumes: [{name: 'data', nfs: {server: 's', path: '/'}}],
                              containers: [{name: 'c', volumeMounts: [{name: 'data'}]}]}}""";

    private static JobFixture nodeDies(JobFixture job) {
        job.startPods().editPod(POD, "{spec: {nodeName: 'n'}}");
        job.setNode(NodeReachability.UNREACHABLE);
        return job;
    }

    /** The pod is deleted with 30 s of grace. */
    private static JobFixture evicted(JobFixture job) {
        return nodeDies(job).terminate(POD).advanceSeconds(0);
    }

    @Test
    void nothingHappensUntilTheGracePeriodHasPassed() {
        JobFixture job = evicted(job(policy("PodEvicted", "TerminateJob"), task("w", 2)));

        assertThat(job.advanceSeconds(29).status().state().phase()).isEqualTo("Running");
        assertThat(job.pods()).hasSize(2);

        assertThat(job.advanceSeconds(2).state()).isEqualTo("Terminated PodEvicted");
        assertThat(job.pods()).isEmpty();
    }

    @Test
    void aSlowPodOnANodeThatAnswersIsWaitedForUntilTheNodeDies() {
        JobFixture job = nodeDies(job(policy("PodEvicted", "RestartJob"), task("w", 2)));
        job.setNode(NodeReachability.REACHABLE);
        job.terminate(POD).advanceSeconds(3600);
        assertThat(job.countWrites(JobAction.ForceDeletePod.class)).isZero();
        assertThat(job.status().version()).isZero();

        job.setNode(NodeReachability.UNREACHABLE);

        assertThat(job.startPods().status())
                .extracting(JobStatus::version, JobStatus::running, JobStatus::retryCount)
                .containsExactly(1, 2, 0);
    }

    @ParameterizedTest
    @CsvSource({"SyncJob, 3", "RestartPod, 3", "RestartTask, 4", "RestartJob, 4"})
    void aLostPodIsForceDeletedAndReplacedAtNoCost(String action, int creations) {
        JobFixture job = replayWithCrashes(
                job("maxRetry: 1, " + policy("PodEvicted", action), task("w", 2)),
                each -> evicted(each).advanceSeconds(31).startPods());

        assertThat(job.state()).isEqualTo("Running GangStarted");
        assertThat(job.status().retryCount()).isZero();
        assertThat(job.createdPods()).hasSize(creations);
        assertThat(job.countWrites(JobAction.ForceDeletePod.class)).isOne();
    }

    @ParameterizedTest
    @CsvSource({"TERMINATE_JOB, Terminated", "ABORT_JOB, Aborted", "COMPLETE_JOB, Completed", "RESTART_JOB, Pending"})
    void aJobThatDeletesItsOwnPodsDoesNotWaitForTheDeadNode(Action action, String phase) {
        JobFixture job =
                replayWithCrashes(job("", task("w", 2)), each -> nodeDies(each).command(action));

        assertThat(job.status().state().phase()).isEqualTo(phase);
        assertThat(job.status().terminating()).isZero();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aPodThatIsRemovedFromADeadNodeBeforeItIsLostSpendsNoRetry(boolean seenTerminating) {
        JobFixture job = nodeDies(job("maxRetry: 1, " + policy("PodEvicted", "RestartJob"), task("w", 2)))
                .terminate(POD);
        if (seenTerminating) {
            job.advanceSeconds(5);
        }
        job.forceDelete(POD);

        assertThat(job.startPods().status())
                .extracting(JobStatus::version, JobStatus::running, JobStatus::retryCount)
                .containsExactly(1, 2, 0);
    }

    @Test
    void aScaledAwayPodIsForceDeleted() {
        JobFixture job = nodeDies(job("minAvailable: 1", task("w", 2))).edit("{spec: {tasks: [" + task("w", 1) + "]}}");

        assertThat(job.runUntilIdle().pods()).containsOnlyKeys("j-w-0");
    }

    @Test
    void aJobWhoseNameIsReusedGetsPastTheLostPodOfItsPredecessor() {
        JobFixture job = evicted(job(policy("PodEvicted", "TerminateJob"), task("w", 2)))
                .recreate()
                .delete("j-w-0");

        assertThat(job.startPods().state()).isEqualTo("Running GangStarted");
        assertThat(job.status().running()).isEqualTo(2);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void theLostPodOfADeletedJobGoesByTheSameRule(boolean optedIn) {
        JobFixture job =
                evicted(job("", task("w", 2, WRITES)).annotate(Keys.FORCE_DELETE_LOST_PODS, Boolean.toString(optedIn)));
        job.deleteJob();

        assertThat(job.controller().sweep()).isEmpty();
        assertThat(job.skip(Duration.ofSeconds(30)).controller().sweep()).hasSize(optedIn ? 1 : 0);
    }

    @Test
    void aPodOfAnotherOwnerIsNeverForceDeleted() {
        JobFixture job = nodeDies(job("", task("w", 2)).annotate(Keys.FORCE_DELETE_LOST_PODS, "true"))
                .editPod(
                        POD,
                        "{metadata: {ownerReferences: [{apiVersion: 'batch/v1', kind: 'Job', name: 'j', uid: 'x', controller: true}]}}")
                .terminate(POD)
                .advanceSeconds(3600);

        assertThat(job.countWrites(JobAction.ForceDeletePod.class)).isZero();
        assertThat(job.state()).endsWith("PodNameTaken");
    }

    @ParameterizedTest
    @CsvSource({
        "SyncJob, Pending, 2, Running GangStarted",
        "RestartJob, Restarting, 1, Running GangStarted",
        "TerminateJob, Terminating, 1, Terminated PodEvicted",
        "AbortJob, Aborting, 1, Aborted PodEvicted",
        "CompleteJob, Completing, 1, Completed PodEvicted"
    })
    void aPodThatMayStillBeWritingFiresThePolicyAndIsWaitedFor(String action, String phase, int pods, String end) {
        JobFixture job = replayWithCrashes(
                job(policy("PodEvicted", action), task("w", 2, WRITES)),
                each -> evicted(each).advanceSeconds(3600).restartController());

        assertThat(job.state()).isEqualTo(phase + " PodLost");
        assertThat(job.message())
                .contains(
                        "pod j-w-1",
                        "node \"n\"",
                        "volume \"data\"",
                        "kubectl taint node n node.kubernetes.io/out-of-service",
                        Keys.FORCE_DELETE_LOST_PODS);
        assertThat(job.events()).extracting(EventContent::reason).containsOnlyOnce("PodLost");
        assertThat(job.pods()).hasSize(pods).containsKey(POD);
        assertThat(job.plan().actions()).isEmpty();

        assertThat(job.delete(POD).startPods().state()).isEqualTo(end);
        assertThat(job.status().retryCount()).isZero();
        assertThat(job.status().controlledResources()).doesNotContainKey("merapi.io/cause");
        assertThat(job.countWrites(JobAction.ForceDeletePod.class)).isZero();
    }

    @Test
    void aJobMayOptInWhileItWaits() {
        JobFixture job = evicted(job(policy("PodEvicted", "RestartJob"), task("w", 2, WRITES)))
                .advanceSeconds(60);

        job.annotate(Keys.FORCE_DELETE_LOST_PODS, "true").startPods();

        assertThat(job.state()).isEqualTo("Running GangStarted");
    }

    @Test
    void aNodeThatComesBackConfirmsTheDeletionItself() {
        JobFixture job = evicted(job(policy("PodEvicted", "RestartJob"), task("w", 2, WRITES)))
                .advanceSeconds(60);

        job.setNode(NodeReachability.REACHABLE);

        assertThat(job.runUntilIdle().state()).isEqualTo("Restarting PodEvicted");
        assertThat(job.delete(POD).startPods().status())
                .extracting(JobStatus::version, JobStatus::running, JobStatus::retryCount)
                .containsExactly(1, 2, 0);
    }

    @Test
    void thePodsOfADeletedNodeAreLeftToKubernetes() {
        JobFixture job = evicted(job(policy("PodEvicted", "RestartJob"), task("w", 2)));
        job.setNode(NodeReachability.MISSING);

        assertThat(job.advanceSeconds(60).state()).isEqualTo("Restarting PodLost");
        assertThat(job.message()).contains("no longer exists");
        assertThat(job.countWrites(JobAction.ForceDeletePod.class)).isZero();
    }

    @Test
    void aFinalizerIsNamedAndLeftInPlace() {
        JobFixture job = evicted(job(policy("PodEvicted", "RestartJob"), task("w", 2)))
                .editPod(POD, "{metadata: {finalizers: ['example.com/keep']}}")
                .advanceSeconds(3600)
                .restartController()
                .runUntilIdle();

        assertThat(job.state()).isEqualTo("Restarting PodLost");
        assertThat(job.message()).contains("j-w-1", "example.com/keep");
        assertThat(job.pods()).containsOnlyKeys(POD);
        assertThat(job.countWrites(JobAction.ForceDeletePod.class)).isOne();
    }

    @Test
    void aRefusedForceDeletionIsTriedAgain() {
        JobFixture job = evicted(job("", task("w", 2)))
                .refusing(JobAction.ForceDeletePod.class, "no")
                .advanceSeconds(40);

        assertThat(job.accepting().startPods().status().running()).isEqualTo(2);
    }

    @Test
    void aPolicysTimeoutRunsFromWhenThePodIsLost() {
        JobFixture job = evicted(job(policy("PodEvicted", "RestartJob", "timeout: '60s'"), task("w", 2, WRITES)));

        assertThat(job.advanceSeconds(85).status().version()).isZero();
        assertThat(job.advanceSeconds(10).status())
                .extracting(JobStatus::version, JobStatus::retryCount)
                .containsExactly(1, 0);
    }

    @Test
    void aJobThatHasEndedKeepsItsReason() {
        JobFixture job = nodeDies(job("minSuccess: 1", task("w", 2, WRITES))).exit("j-w-0", 0);

        assertThat(job.advanceSeconds(60).state()).isEqualTo("Completed MinSuccessReached");
    }

    @Test
    void aGracePeriodOfCenturiesSetsNoSuchTimer() {
        JobFixture job = nodeDies(job("", task("w", 2)));
        job.editPod(
                POD,
                "{metadata: {deletionTimestamp: '%s'}}"
                        .formatted(WireValues.formatTime(job.now().plusSeconds(9_223_372_036L))));

        assertThat(job.runUntilIdle().plan().requeueAt())
                .isBeforeOrEqualTo(job.now().plusSeconds(86_400));
    }

    @Test
    void aPeerThatFailsBeforeTheDeadNodesPodIsEvictedSpendsNoRetry() {
        JobFixture job = nodeDies(job(policy("PodFailed", "RestartJob"), task("w", 2)))
                .exit("j-w-0", 1)
                .startPods();
        assertThat(job.status())
                .extracting(JobStatus::version, JobStatus::running, JobStatus::retryCount)
                .containsExactly(1, 2, 0);

        assertThat(job.exit("j-w-0", 1).startPods().status().retryCount()).isOne();
    }
}
