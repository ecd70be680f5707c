package io.merapi.controller.core.job;

import static io.merapi.controller.core.job.Crashes.survived;
import static io.merapi.controller.core.job.World.job;
import static io.merapi.controller.core.job.World.on;
import static io.merapi.controller.core.job.World.task;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.batch.JobStatus;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Which losses of a pod count against its job. */
class LostPodsTest {
    private static final String FAILED_VICTIM =
            "{status: {phase: 'Failed', conditions: [{type: 'DisruptionTarget', reason: 'PreemptionByScheduler'}]}}";

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aLostPodIsAnEvictionWhetherOrNotItWasSeenToGo(boolean unseen) {
        World world = survived(job(on("PodEvicted", "RestartJob"), task("w", 2)), each -> {
            each.startPods().delete("j-w-0");
            return (unseen ? each.restartController() : each).startPods();
        });

        assertThat(world.status().retryCount()).isEqualTo(unseen ? 0 : 1);
        assertThat(world.creations()).hasSize(4);
    }

    @Test
    void aPodLostBeforeItsCreationWasStoredIsAnEviction() {
        World world = job(on("PodEvicted", "TerminateJob"), task("w", 1));
        world.step();
        world.step();

        assertThat(world.delete("j-w-0").settle().state()).isEqualTo("Terminated PodEvicted");
    }

    @Test
    void aSchedulersVictimSpendsNoRetry() {
        World world = job("maxRetry: 1, " + on("PodEvicted", "RestartJob"), task("w", 2))
                .startPods()
                .editPod("j-w-0", """
                {metadata: {deletionTimestamp: '2026-01-01T00:00:00Z'}, status: {conditions: [{type: 'DisruptionTarget', reason: 'PreemptionByScheduler'}]}}""");

        world.settle().delete("j-w-0").restartController().startPods();

        assertThat(world.status())
                .extracting(JobStatus::retryCount, JobStatus::version, JobStatus::running)
                .containsExactly(0, 1, 2);
    }

    @Test
    void aVictimThatFailsBeforeItIsDeletedSpendsNoRetry() {
        World world = job("maxRetry: 1, " + on("PodFailed", "RestartJob"), task("w", 2))
                .startPods()
                .editPod("j-w-0", FAILED_VICTIM);

        world.settle().startPods();

        assertThat(world.status())
                .extracting(JobStatus::retryCount, JobStatus::failed, JobStatus::running)
                .containsExactly(0, 0, 2);
    }

    @Test
    void aVictimThatFailsAndGoesBetweenTwoPlansSpendsNoRetry() {
        World world = job("maxRetry: 1, " + on("PodEvicted", "RestartJob"), task("w", 2))
                .startPods()
                .editPod("j-w-0", FAILED_VICTIM)
                .delete("j-w-0");

        assertThat(world.settle().startPods().status())
                .extracting(JobStatus::retryCount, JobStatus::running)
                .containsExactly(0, 2);
    }

    @Test
    void aVictimSpendsNoRetryThoughAStatusThatSawItRunLandsAfterItWent() {
        World world = job(on("PodEvicted", "RestartJob", "timeout: '5s'"), task("w", 1))
                .startPods()
                .editPod("j-w-0", FAILED_VICTIM)
                .delete("j-w-0");
        for (int tenths = 0; world.pods.isEmpty(); tenths++) {
            assertThat(tenths).as("tenths of a second until the replacement").isLessThan(40);
            world.now = world.now.plusMillis(100);
            world.step();
        }
        JobPlan late = world.ready("j-w-0").plan();
        assertThat(late.actions()).singleElement().isInstanceOf(JobAction.WriteStatus.class);

        world.editPod("j-w-0", FAILED_VICTIM).delete("j-w-0");
        assertThat(world.step().statusBehind()).isFalse();
        late.actions().forEach(world::carryOut);

        assertThat(world.pass(10).startPods().status())
                .extracting(JobStatus::retryCount, JobStatus::version, JobStatus::running)
                .containsExactly(0, 1, 1);
    }

    @Test
    void aPodThatItsKubeletTurnsAwayIsReplacedAtNoCost() {
        World world = survived(
                job("maxRetry: 1, " + on("*", "RestartJob"), task("w", 2)),
                each -> each.startPods()
                        .editPod("j-w-0", "{status: {phase: 'Failed', reason: 'OutOfcpu'}}")
                        .settle()
                        .startPods());

        assertThat(world.status())
                .extracting(JobStatus::retryCount, JobStatus::failed, JobStatus::running)
                .containsExactly(0, 0, 2);
    }

    @Test
    void podsThatTheControllerRemovesRaiseNothing() {
        String policy = on("*", "TerminateJob");
        World world = survived(
                job("minAvailable: 1, " + policy, task("w", 3)),
                each -> each.startPods()
                        .editPod("j-w-0", "{metadata: {annotations: {'volcano.sh/controller-out-of-sync': 'true'}}}")
                        .startPods()
                        .withSlowPods()
                        .edit("{spec: {tasks: [" + task("w", 2) + "]}}")
                        .settle()
                        .edit("{spec: {tasks: [" + task("w", 3) + "]}}")
                        .settle()
                        .delete("j-w-2")
                        .startPods());

        assertThat(world.state()).isEqualTo("Running GangStarted");
        assertThat(world.status().running()).isEqualTo(3);
    }

    @Test
    void theOldPodsOfARecreatedJobRaiseNothing() {
        World world = job(on("PodEvicted", "TerminateJob"), task("w", 2)).startPods();
        for (int round = 0; round < 20; round++) {
            world.recreate().settle().delete("j-w-0").settle().delete("j-w-1").startPods();
            assertThat(world.state()).isEqualTo("Running GangStarted");
        }
    }
}
