package io.merapi.scheduler.preemption;

import static io.merapi.scheduler.fixture.JobWrapper.job;
import static io.merapi.scheduler.fixture.MixedGpuCluster.NVIDIA;
import static io.merapi.scheduler.fixture.NodeWrapper.node;
import static io.merapi.scheduler.fixture.QueueWrapper.queue;
import static io.merapi.scheduler.fixture.SchedulerConfigs.WITH_PREEMPTION;
import static io.merapi.scheduler.fixture.TaskWrapper.pods;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.Keys;
import io.merapi.scheduler.fixture.JobWrapper;
import io.merapi.scheduler.fixture.SchedulerFixture;
import org.junit.jupiter.api.Test;

/** A gang of queue x that cannot start takes no share from the other two queues, which have 4 of 8 GPUs each. */
class UnusableDemandTest {
    private final SchedulerFixture cluster = new SchedulerFixture()
            .configure(WITH_PREEMPTION)
            .add(queue("a"), queue("b"), queue("x"))
            .add(node("n", 64).with(NVIDIA, 8));

    private static JobWrapper gang(String name, String queue, int gpus) {
        return job(name, pods(gpus).with(NVIDIA, 1)).inQueue(queue);
    }

    private void assertHalfIsReclaimedDespite(JobWrapper stuck) {
        cluster.add(job("all", pods(8).minAvailable(1).with(NVIDIA, 1)).inQueue("b"))
                .advanceSeconds(5);
        cluster.add(gang("half", "a", 4), stuck).advanceSeconds(5).assertSteadyState();
        assertThat(cluster.runningPods("half")).hasSize(4);
    }

    @Test
    void aGangThatIsLargerThanTheCluster() {
        assertHalfIsReclaimedDespite(gang("stuck", "x", 100));
    }

    @Test
    void aGangThatIsLargerThanItsQueuesCapability() {
        cluster.add(queue("x").capability(NVIDIA, 3));
        assertHalfIsReclaimedDespite(gang("stuck", "x", 4));
    }

    @Test
    void aGangThatAPolicyRefuses() {
        cluster.queuePolicy("x", "{'namespaceSelector': {'matchLabels': {'team': 'x'}}}");
        assertHalfIsReclaimedDespite(gang("stuck", "x", 4));
    }

    @Test
    void aGangThatIsLargerThanItsUsersLimit() {
        cluster.queuePolicy("x", "{'perUser': {'capability': {'nvidia.com/gpu': 3}}}");
        assertHalfIsReclaimedDespite(gang("stuck", "x", 4));
    }

    @Test
    void aGangWhoseQueueIsAtItsJobLimit() {
        cluster.add(queue("x").annotated(Keys.MAX_RUNNING_JOBS, "1"))
                .add(job("running", pods(1)).inQueue("x"));
        assertHalfIsReclaimedDespite(gang("stuck", "x", 4));
    }

    @Test
    void aGangBehindTheHeadOfAFifoQueueThatHasReachedItsJobLimit() {
        cluster.add(queue("x").fifo().annotated(Keys.MAX_RUNNING_JOBS, "1"))
                .add(job("first", pods(1)).inQueue("x"))
                .advanceSeconds(1)
                .add(job("head", pods(1)).inQueue("x"))
                .advanceSeconds(1);
        assertHalfIsReclaimedDespite(gang("stuck", "x", 4));
    }

    @Test
    void aGangThatWaitedForCapacityUntilItsQueueReachedTheJobLimit() {
        cluster.add(queue("x").annotated(Keys.MAX_RUNNING_JOBS, "1"))
                .add(job("all", pods(8).minAvailable(1).with(NVIDIA, 1)).inQueue("b"))
                .advanceSeconds(5);
        cluster.add(gang("stuck", "x", 8)).advanceSeconds(5);
        assertThat(cluster.job("stuck").reason()).isEqualTo("NotEnoughResources");

        cluster.add(job("running", pods(1)).inQueue("x")).advanceSeconds(5);
        assertThat(cluster.job("stuck").reason()).isEqualTo("QueueAtJobLimit");
        cluster.add(gang("half", "a", 4)).advanceSeconds(5).assertSteadyState();
        assertThat(cluster.runningPods("half")).hasSize(4);
    }

    @Test
    void itReclaimsItsShareAsSoonAsItsQueueIsBelowTheJobLimit() {
        cluster.add(queue("x").annotated(Keys.MAX_RUNNING_JOBS, "1"))
                .add(job("running", pods(1)).inQueue("x"));
        cluster.add(job("all", pods(8).minAvailable(1).with(NVIDIA, 1)).inQueue("b"))
                .advanceSeconds(5);
        cluster.add(gang("next", "x", 4)).advanceSeconds(5);
        assertThat(cluster.evictedPods()).isEmpty();

        cluster.completePods("running").advanceSeconds(5);
        assertThat(cluster.runningPods("next")).hasSize(4);
    }

    @Test
    void itHasItsShareAsSoonAsANewNodeLetsItFit() {
        cluster.add(queue("x").weight(3), queue("b"));
        cluster.add(job("all", pods(20).minAvailable(1).with(NVIDIA, 1)).inQueue("b"), gang("large", "x", 12));
        cluster.advanceSeconds(5).add(node("new", 64).with(NVIDIA, 12)).advanceSeconds(5);
        assertThat(cluster.runningPods("large")).hasSize(12);
        assertThat(cluster.evictedPods()).isEmpty();
    }
}
