package io.merapi.controller.core.job;

import static io.merapi.controller.core.job.Crashes.survived;
import static io.merapi.controller.core.job.World.job;
import static io.merapi.controller.core.job.World.on;
import static io.merapi.controller.core.job.World.task;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.Keys;
import io.merapi.api.Wire;
import io.merapi.api.batch.JobStatus;
import io.merapi.api.bus.Action;
import io.merapi.controller.core.Notice;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What becomes of a job when the node of its pod j-w-1 dies, and no kubelet confirms the pod's deletion. */
class DeadNodeTest {
    private static final String POD = "j-w-1";
    private static final String WRITES = """
            template: {spec: {volumes: [{name: 'data', nfs: {server: 's', path: '/'}}],
                              containers: [{name: 'c', volumeMounts: [{name: 'data'}]}]}}""";

    private static World nodeDies(World world) {
        world.startPods().editPod(POD, "{spec: {nodeName: 'n'}}");
        world.nodes.put("n", NodeState.UNREACHABLE);
        return world;
    }

    /** The pod is deleted with 30 s of grace. */
    private static World evicted(World world) {
        return nodeDies(world).terminate(POD).pass(0);
    }

    @Test
    void nothingHappensUntilTheGracePeriodHasPassed() {
        World world = evicted(job(on("PodEvicted", "TerminateJob"), task("w", 2)));

        assertThat(world.pass(29).status().state().phase()).isEqualTo("Running");
        assertThat(world.pods).hasSize(2);

        assertThat(world.pass(2).state()).isEqualTo("Terminated PodEvicted");
        assertThat(world.pods).isEmpty();
    }

    @Test
    void aSlowPodOnANodeThatAnswersIsWaitedForUntilTheNodeDies() {
        World world = nodeDies(job(on("PodEvicted", "RestartJob"), task("w", 2)));
        world.nodes.put("n", NodeState.REACHABLE);
        world.terminate(POD).pass(3600);
        assertThat(world.count(JobAction.ForceDeletePod.class)).isZero();
        assertThat(world.status().version()).isZero();

        world.nodes.put("n", NodeState.UNREACHABLE);

        assertThat(world.startPods().status())
                .extracting(JobStatus::version, JobStatus::running, JobStatus::retryCount)
                .containsExactly(1, 2, 0);
    }

    @ParameterizedTest
    @CsvSource({"SyncJob, 3", "RestartPod, 3", "RestartTask, 4", "RestartJob, 4"})
    void aLostPodIsForceDeletedAndReplacedAtNoCost(String action, int creations) {
        World world = survived(
                job("maxRetry: 1, " + on("PodEvicted", action), task("w", 2)),
                each -> evicted(each).pass(31).startPods());

        assertThat(world.state()).isEqualTo("Running GangStarted");
        assertThat(world.status().retryCount()).isZero();
        assertThat(world.creations()).hasSize(creations);
        assertThat(world.count(JobAction.ForceDeletePod.class)).isOne();
    }

    @ParameterizedTest
    @CsvSource({"TERMINATE_JOB, Terminated", "ABORT_JOB, Aborted", "COMPLETE_JOB, Completed", "RESTART_JOB, Pending"})
    void aJobThatDeletesItsOwnPodsDoesNotWaitForTheDeadNode(Action action, String phase) {
        World world = survived(job("", task("w", 2)), each -> nodeDies(each).command(action));

        assertThat(world.status().state().phase()).isEqualTo(phase);
        assertThat(world.status().terminating()).isZero();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aPodThatIsRemovedFromADeadNodeBeforeItIsLostSpendsNoRetry(boolean seenTerminating) {
        World world = nodeDies(job("maxRetry: 1, " + on("PodEvicted", "RestartJob"), task("w", 2)))
                .terminate(POD);
        if (seenTerminating) {
            world.pass(5);
        }
        world.pods.remove(POD);
        world.memory.podDeleted(POD);

        assertThat(world.startPods().status())
                .extracting(JobStatus::version, JobStatus::running, JobStatus::retryCount)
                .containsExactly(1, 2, 0);
    }

    @Test
    void aScaledAwayPodIsForceDeleted() {
        World world = nodeDies(job("minAvailable: 1", task("w", 2))).edit("{spec: {tasks: [" + task("w", 1) + "]}}");

        assertThat(world.settle().pods).containsOnlyKeys("j-w-0");
    }

    @Test
    void aJobWhoseNameIsReusedGetsPastTheLostPodOfItsPredecessor() {
        World world = evicted(job(on("PodEvicted", "TerminateJob"), task("w", 2)))
                .recreate()
                .delete("j-w-0");

        assertThat(world.startPods().state()).isEqualTo("Running GangStarted");
        assertThat(world.status().running()).isEqualTo(2);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void theLostPodOfADeletedJobGoesByTheSameRule(boolean optedIn) {
        World world =
                evicted(job("", task("w", 2, WRITES)).annotate(Keys.FORCE_DELETE_LOST_PODS, Boolean.toString(optedIn)));
        world.memory.jobGone(world.uid());

        assertThat(world.memory.planWithoutJob(world.surroundings, world.now)).isEmpty();
        assertThat(world.memory.planWithoutJob(world.surroundings, world.now.plusSeconds(30)))
                .hasSize(optedIn ? 1 : 0);
    }

    @Test
    void aPodOfAnotherOwnerIsNeverForceDeleted() {
        World world = nodeDies(job("", task("w", 2)).annotate(Keys.FORCE_DELETE_LOST_PODS, "true"))
                .editPod(
                        POD,
                        "{metadata: {ownerReferences: [{apiVersion: 'batch/v1', kind: 'Job', name: 'j', uid: 'x', controller: true}]}}")
                .terminate(POD)
                .pass(3600);

        assertThat(world.count(JobAction.ForceDeletePod.class)).isZero();
        assertThat(world.state()).endsWith("PodNameTaken");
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
        World world = survived(
                job(on("PodEvicted", action), task("w", 2, WRITES)),
                each -> evicted(each).pass(3600).restartController());

        assertThat(world.state()).isEqualTo(phase + " PodLost");
        assertThat(world.message())
                .contains(
                        "pod j-w-1",
                        "node \"n\"",
                        "volume \"data\"",
                        "kubectl taint node n node.kubernetes.io/out-of-service",
                        Keys.FORCE_DELETE_LOST_PODS);
        assertThat(world.notices).extracting(Notice::reason).containsOnlyOnce("PodLost");
        assertThat(world.pods).hasSize(pods).containsKey(POD);
        assertThat(world.plan().actions()).isEmpty();

        assertThat(world.delete(POD).startPods().state()).isEqualTo(end);
        assertThat(world.status().retryCount()).isZero();
        assertThat(world.status().controlledResources()).doesNotContainKey("merapi.io/cause");
        assertThat(world.count(JobAction.ForceDeletePod.class)).isZero();
    }

    @Test
    void aJobMayOptInWhileItWaits() {
        World world = evicted(job(on("PodEvicted", "RestartJob"), task("w", 2, WRITES)))
                .pass(60);

        world.annotate(Keys.FORCE_DELETE_LOST_PODS, "true").startPods();

        assertThat(world.state()).isEqualTo("Running GangStarted");
    }

    @Test
    void aNodeThatComesBackConfirmsTheDeletionItself() {
        World world = evicted(job(on("PodEvicted", "RestartJob"), task("w", 2, WRITES)))
                .pass(60);

        world.nodes.put("n", NodeState.REACHABLE);

        assertThat(world.settle().state()).isEqualTo("Restarting PodEvicted");
        assertThat(world.delete(POD).startPods().status())
                .extracting(JobStatus::version, JobStatus::running, JobStatus::retryCount)
                .containsExactly(1, 2, 0);
    }

    @Test
    void thePodsOfADeletedNodeAreLeftToKubernetes() {
        World world = evicted(job(on("PodEvicted", "RestartJob"), task("w", 2)));
        world.nodes.put("n", NodeState.MISSING);

        assertThat(world.pass(60).state()).isEqualTo("Restarting PodLost");
        assertThat(world.message()).contains("no longer exists");
        assertThat(world.count(JobAction.ForceDeletePod.class)).isZero();
    }

    @Test
    void aFinalizerIsNamedAndLeftInPlace() {
        World world = evicted(job(on("PodEvicted", "RestartJob"), task("w", 2)))
                .editPod(POD, "{metadata: {finalizers: ['example.com/keep']}}")
                .pass(3600)
                .restartController()
                .settle();

        assertThat(world.state()).isEqualTo("Restarting PodLost");
        assertThat(world.message()).contains("j-w-1", "example.com/keep");
        assertThat(world.pods).containsOnlyKeys(POD);
        assertThat(world.count(JobAction.ForceDeletePod.class)).isOne();
    }

    @Test
    void aRefusedForceDeletionIsTriedAgain() {
        World world = evicted(job("", task("w", 2)))
                .refusing(JobAction.ForceDeletePod.class, "no")
                .pass(40);

        assertThat(world.accepting().startPods().status().running()).isEqualTo(2);
    }

    @Test
    void aPolicysTimeoutRunsFromWhenThePodIsLost() {
        World world = evicted(job(on("PodEvicted", "RestartJob", "timeout: '60s'"), task("w", 2, WRITES)));

        assertThat(world.pass(85).status().version()).isZero();
        assertThat(world.pass(10).status())
                .extracting(JobStatus::version, JobStatus::retryCount)
                .containsExactly(1, 0);
    }

    @Test
    void aJobThatHasEndedKeepsItsReason() {
        World world = nodeDies(job("minSuccess: 1", task("w", 2, WRITES))).exit("j-w-0", 0);

        assertThat(world.pass(60).state()).isEqualTo("Completed MinSuccessReached");
    }

    @Test
    void aGracePeriodOfCenturiesSetsNoSuchTimer() {
        World world = nodeDies(job("", task("w", 2)));
        world.editPod(
                POD,
                "{metadata: {deletionTimestamp: '%s'}}".formatted(Wire.time(world.now.plusSeconds(9_223_372_036L))));

        assertThat(world.settle().plan().wakeAt()).isBeforeOrEqualTo(world.now.plusSeconds(86_400));
    }

    @Test
    void aPeerThatFailsBeforeTheDeadNodesPodIsEvictedSpendsNoRetry() {
        World world = nodeDies(job(on("PodFailed", "RestartJob"), task("w", 2)))
                .exit("j-w-0", 1)
                .startPods();
        assertThat(world.status())
                .extracting(JobStatus::version, JobStatus::running, JobStatus::retryCount)
                .containsExactly(1, 2, 0);

        assertThat(world.exit("j-w-0", 1).startPods().status().retryCount()).isOne();
    }
}
