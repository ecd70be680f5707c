package io.merapi.controller.core.job.desired;

import static io.merapi.controller.core.fixture.JobFixture.job;
import static io.merapi.controller.core.fixture.JobSpecs.policy;
import static io.merapi.controller.core.fixture.JobSpecs.task;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.controller.core.fixture.JobFixture;
import io.merapi.controller.core.job.plan.JobAction;
import io.merapi.controller.core.job.plan.JobPlan;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The order in which pods are created and deleted when a ResourceQuota refuses some of them. */
class PodCreationUnderQuotaTest {
    private static final String BLOCKED = """
            {status: {conditions: [{type: 'Unschedulable', status: 'True', reason: 'ResourceQuotaSpent', message: 'spent'}]}}""";
    private static final String UNBLOCKED = "{status: {conditions: []}}";

    private static JobFixture underQuota(int pods, JobFixture job) {
        return job.refusing(
                action -> action instanceof JobAction.CreatePod && job.pods().size() >= pods, "exceeded quota");
    }

    private static List<String> created(JobPlan plan) {
        return plan.actions().stream()
                .filter(JobAction.CreatePod.class::isInstance)
                .map(action -> ((JobAction.CreatePod) action).name())
                .toList();
    }

    private static JobFixture bind(JobFixture job, String... pods) {
        List.of(pods).forEach(pod -> job.editPod(pod, "{spec: {nodeName: 'n'}}"));
        return job.markReady(pods);
    }

    @Test
    void everyRolesMinimumIsCreatedBeforeAnyExtraPod() {
        JobFixture job = underQuota(4, job("", task("w", 7, "minAvailable: 2"), task("m", 1)));
        assertThat(job.runUntilIdle().pods()).containsOnlyKeys("j-m-0", "j-w-0", "j-w-1", "j-w-2");
    }

    @Test
    void noExtraPodIsAskedForWhileOneOfTheMinimumIsInFlight() {
        JobFixture job = job("", task("w", 7, "minAvailable: 2"), task("m", 1));
        job.reconcileOnce();
        JobPlan first = job.plan();
        assertThat(created(first)).containsExactly("j-w-0", "j-w-1", "j-m-0");
        first.actions().subList(0, 2).forEach(job::send);
        assertThat(created(job.plan())).isEmpty();
        job.send(first.actions().get(2));
        assertThat(created(job.plan())).hasSize(5);
    }

    @Test
    void theGangsMinimumGoesBeforeExtraPodsWhereItExceedsTheTasksOwn() {
        JobFixture job = job("minAvailable: 5", task("w", 7, "minAvailable: 2"), task("m", 1));
        job.reconcileOnce();
        assertThat(created(job.reconcileOnce())).containsExactly("j-w-0", "j-w-1", "j-w-2", "j-w-3", "j-m-0");
    }

    @Test
    void tasksMinimumsThatDoNotBindStillGoBeforeExtraPods() {
        JobFixture job = underQuota(3, job("minAvailable: 1", task("w", 7, "minAvailable: 2"), task("m", 1)));
        assertThat(job.runUntilIdle().pods()).containsOnlyKeys("j-m-0", "j-w-0", "j-w-1");
    }

    @Test
    void aLostMemberIsReplacedBeforeAnotherExtraPodIsTried() {
        JobFixture job = underQuota(4, job("", task("w", 7, "minAvailable: 2"), task("m", 1)))
                .runAllPods();
        assertThat(job.delete("j-m-0").advanceSeconds(60).pods()).containsKey("j-m-0");
    }

    @Test
    void aBlockedJobGivesBackItsUnboundPodsAndSpendsNoRetry() {
        JobFixture job = underQuota(5, job(policy("PodEvicted", "RestartJob"), task("w", 6)))
                .runUntilIdle();
        assertThat(job.pods()).hasSize(5);

        assertThat(job.editPodGroup(BLOCKED).advanceSeconds(120).pods()).isEmpty();
        assertThat(job.state()).isEqualTo("Pending ResourceQuotaSpent");
        assertThat(job.restartController().advanceSeconds(60).pods()).isEmpty();

        assertThat(job.accepting().editPodGroup(UNBLOCKED).advanceSeconds(0).pods())
                .hasSize(6);
        assertThat(job.runAllPods().state()).isEqualTo("Running GangStarted");
        assertThat(job.status().retryCount()).isZero();
    }

    @Test
    void podsAreAlsoGivenBackUnderAGroupThatWasRecreatedAndIsNotEnqueued() {
        JobFixture job = underQuota(5, job("", task("w", 6))).runUntilIdle();
        assertThat(job.pods()).hasSize(5);

        job.editPodGroup(BLOCKED.replace("{conditions", "{phase: 'Pending', conditions"));

        assertThat(job.advanceSeconds(60).pods()).isEmpty();
    }

    @Test
    void boundPodsAreNotGivenBack() {
        JobFixture job = bind(underQuota(3, job("", task("w", 4))).runUntilIdle(), "j-w-0", "j-w-1");
        assertThat(job.editPodGroup(BLOCKED).runUntilIdle().pods()).containsOnlyKeys("j-w-0", "j-w-1");
    }

    @Test
    void anExtraPodMakesWayForATaskThatWaitedForIt() {
        JobFixture job =
                underQuota(3, job("", task("w", 7, "minAvailable: 2"), task("m", 1, "dependsOn: {name: ['w']}")));
        assertThat(bind(job.runUntilIdle(), "j-w-0", "j-w-1", "j-w-2")
                        .runUntilIdle()
                        .pods())
                .doesNotContainKey("j-m-0");
        job.editPodGroup(BLOCKED).runUntilIdle();
        assertThat(job.editPodGroup(UNBLOCKED).runUntilIdle().pods()).containsOnlyKeys("j-m-0", "j-w-0", "j-w-1");
    }
}
