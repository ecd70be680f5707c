package io.merapi.scheduler.queueing;

import static io.merapi.scheduler.fixture.JobWrapper.job;
import static io.merapi.scheduler.fixture.QueueWrapper.queue;
import static io.merapi.scheduler.fixture.TaskWrapper.pods;
import static io.merapi.scheduler.fixture.TaskWrapper.task;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.scheduler.fixture.JobWrapper;
import io.merapi.scheduler.fixture.SchedulerFixture;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * A gang of 4 runs beside a job of 4 on 8 CPUs, and then raises its minMember to 8. The new pods queue like a new job.
 */
class MinMemberIncreaseTest {
    private final SchedulerFixture cluster =
            new SchedulerFixture().addNodes(1, 8).add(queue("other"));

    private JobWrapper start(JobWrapper.PodOwner podOwner) {
        cluster.add(job("grows", pods(4)).owner(podOwner), job("filler", pods(4)))
                .runUntilIdle();
        return cluster.job("grows");
    }

    private SchedulerFixture raiseMinMember(JobWrapper job) {
        job.tasks.getFirst().replicas = 8;
        job.tasks.getFirst().minAvailable = 8;
        return cluster.add(job.minAvailable(8));
    }

    @ParameterizedTest
    @EnumSource(names = {"CONTROLLER", "CREATES_PODS_AT_ONCE"})
    void growthWaitsItsTurn(JobWrapper.PodOwner podOwner) {
        JobWrapper job = start(podOwner);
        cluster.add(job("first", pods(4)).inQueue("other").priority("high")).runUntilIdle();
        raiseMinMember(job).advanceSeconds(90);
        assertThat(job.phase()).isEqualTo("Running");
        assertThat(job.reason()).isEqualTo("NotEnoughResources");

        cluster.completePods("filler").runUntilIdle();
        assertThat(cluster.runningPods("first")).hasSize(4);
        assertThat(cluster.completePods("first").runUntilIdle().runningPods("grows"))
                .hasSize(8);
        assertThat(cluster.evictedPods()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aSchedulerThatStartsKnowsGrowthFromALoss(boolean raisedWhileDown) {
        JobWrapper job = start(JobWrapper.PodOwner.CONTROLLER);
        cluster.add(job("first", pods(4)).priority("high")).runUntilIdle();
        raiseMinMember(job);
        if (!raisedWhileDown) {
            cluster.runUntilIdle();
        }
        cluster.restartScheduler().assertSteadyState().completePods("filler").runUntilIdle();
        assertThat(cluster.runningPods("first")).hasSize(4);
        assertThat(cluster.evictedPods()).isEmpty();
    }

    @Test
    void aGroupThatIsRecreatedWithALargerMinimumIsGrowthToo() {
        JobWrapper job = start(JobWrapper.PodOwner.CREATES_PODS_AT_ONCE);
        cluster.add(job("first", pods(4)).priority("high"))
                .deletePodGroup("grows")
                .runUntilIdle();
        raiseMinMember(job)
                .eraseStatus("grows")
                .advanceSeconds(90)
                .completePods("filler")
                .runUntilIdle();
        assertThat(cluster.runningPods("first")).hasSize(4);
        assertThat(cluster.evictedPods()).isEmpty();
    }

    @Test
    void aClosedQueueDoesNotGrow() {
        JobWrapper job = start(JobWrapper.PodOwner.CONTROLLER);
        cluster.queue("default").state = "Closed";
        cluster.add(cluster.queue("default")).completePods("filler");
        assertThat(raiseMinMember(job).advanceSeconds(90).runningPods("grows")).hasSize(4);
        assertThat(job.reason()).isEqualTo("QueueNotOpen");
    }

    @Test
    void growthKeepsToTheOrderOfAFifoQueue() {
        JobWrapper job = start(JobWrapper.PodOwner.CONTROLLER);
        cluster.add(cluster.queue("default").fifo())
                .add(job("first", pods(6)).priority("high"))
                .completePods("filler");
        assertThat(raiseMinMember(job).runUntilIdle().runningPods("grows")).hasSize(4);
        assertThat(job.reason()).isEqualTo("BehindInQueue");
    }

    @Test
    void aGrowingGangStillGoesFirstForAMemberThatItLoses() {
        JobWrapper job = start(JobWrapper.PodOwner.CONTROLLER);
        cluster.add(job("first", pods(1)).inQueue("other").priority("high"));
        raiseMinMember(job).runUntilIdle();
        cluster.delete(cluster.pod("grows-w-1")).runUntilIdle();
        assertThat(cluster.runningPods("grows"))
                .extracting(pod -> pod.name)
                .containsExactlyInAnyOrder("grows-w-0", "grows-w-1", "grows-w-2", "grows-w-3");
        assertThat(cluster.runningPods("first")).isEmpty();
    }

    @Test
    void growthThatACrashLeftHalfBoundIsCompletedFirst() {
        JobWrapper job = start(JobWrapper.PodOwner.CONTROLLER);
        raiseMinMember(job).runUntilIdle().completePods("filler");
        cluster.pod("grows-w-4").node = "n0";
        cluster.update(cluster.pod("grows-w-4"));

        cluster.add(job("first", pods(1)).priority("high")).restartScheduler().runUntilIdle();
        assertThat(cluster.runningPods("grows")).hasSize(8);
    }

    @Test
    void aTaskThatWaitedForAnotherIsNoGrowth() {
        JobWrapper job = job("staged", pods(4)).minResources(Map.of("cpu", 5L, "pods", 5L));
        cluster.add(job).runUntilIdle();
        cluster.queue("default").state = "Closed";
        cluster.add(cluster.queue("default")).runUntilIdle();
        job.podGroupSpec("{'minTaskMember': {'w': 4, 'launcher': 1}}").minAvailable(5);
        cluster.add(job).createPod(job, task("launcher", 1), 0);
        assertThat(cluster.runUntilIdle().runningPods("staged")).hasSize(5);
    }
}
