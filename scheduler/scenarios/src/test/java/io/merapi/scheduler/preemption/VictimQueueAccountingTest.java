package io.merapi.scheduler.preemption;

import static io.merapi.scheduler.fixture.JobWrapper.job;
import static io.merapi.scheduler.fixture.NodeWrapper.node;
import static io.merapi.scheduler.fixture.QueueWrapper.queue;
import static io.merapi.scheduler.fixture.SchedulerConfigs.WITH_PREEMPTION;
import static io.merapi.scheduler.fixture.TaskWrapper.pods;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.scheduler.fixture.JobWrapper;
import io.merapi.scheduler.fixture.JobWrapper.PodOwner;
import io.merapi.scheduler.fixture.QueueWrapper;
import io.merapi.scheduler.fixture.SchedulerFixture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Preemption and reclaim treat a pod as part of the queue that it was bound in, even if its PodGroup has been deleted
 * or moved.
 */
class VictimQueueAccountingTest {
    private final SchedulerFixture cluster =
            new SchedulerFixture().configure(WITH_PREEMPTION).addNodes(1, 4).add(queue("a"), queue("b"));

    private void start(JobWrapper job) {
        cluster.add(job.inQueue("a")).advanceSeconds(1);
        job.podCreationPaused();
    }

    private void move(String job, QueueWrapper queue) {
        cluster.add(queue).add(cluster.job(job).inQueue(queue.name)).advanceSeconds(1);
    }

    @ParameterizedTest(name = "restart: {0}")
    @ValueSource(booleans = {false, true})
    void aGangWhoseGroupWasDeletedIsReclaimedWhole(boolean restart) {
        start(job("borrower", pods(4)));
        cluster.deletePodGroup("borrower").advanceSeconds(1);

        (restart ? cluster.restartScheduler() : cluster)
                .add(job("owner", pods(1)).inQueue("b"))
                .advanceSeconds(5);

        assertThat(cluster.evictedPods()).hasSize(4);
        assertThat(cluster.runningPods("owner")).hasSize(1);
    }

    @Test
    void aGangWhoseGroupWasDeletedIsPreemptedToo() {
        start(job("low", pods(4)));
        cluster.deletePodGroup("low")
                .add(job("urgent", pods(1)).inQueue("a").priority("high"))
                .advanceSeconds(5);

        assertThat(cluster.evictedPods()).hasSize(4);
        assertThat(cluster.runningPods("urgent")).hasSize(1);
    }

    @ParameterizedTest
    @ValueSource(strings = {"b", "safe"})
    void movingItsGroupToAnotherQueueIsNoEscape(String queue) {
        start(job("borrower", pods(4).minAvailable(1)));
        move("borrower", queue(queue).unreclaimable());

        cluster.add(job("owner", pods(2)).inQueue("b")).advanceSeconds(5);

        assertThat(cluster.evictedPods()).hasSize(2);
        assertThat(cluster.evictions().getFirst().message()).startsWith("reclaimed");
        assertThat(cluster.runningPods("owner")).hasSize(2);
    }

    @Test
    void itsPodsKeepTheProtectionOfTheQueueThatTheyAreChargedTo() {
        cluster.add(queue("a").unreclaimable());
        start(job("kept", pods(4)));
        move("kept", queue("b"));

        cluster.add(job("urgent", pods(1)).inQueue("b").priority("high")).advanceSeconds(5);

        assertThat(cluster.evictedPods()).isEmpty();
        assertThat(cluster.job("urgent").message()).endsWith("protected by reclaimable: false on queue \"a\"");
    }

    @Test
    void aGangWithPodsInTwoQueuesGoesWhole() {
        splitBetweenAAnd(queue("c"));

        assertThat(cluster.evictedPods()).hasSize(4);
        assertThat(cluster.runningPods("owner")).hasSize(1);
    }

    @Test
    void eachOfItsQueuesKeepsItsGuarantee() {
        splitBetweenAAnd(queue("c").guarantee("cpu", 1));

        assertThat(cluster.evictedPods()).isEmpty();
        assertThat(cluster.job("owner").message()).endsWith("protected by the guarantee of queue \"c\"");
    }

    private void splitBetweenAAnd(QueueWrapper other) {
        start(job("split", pods(4)).owner(PodOwner.CREATES_PODS_AT_ONCE));
        move("split", other);
        cluster.delete(cluster.pod("split-w-3")).resumePodCreation("split").advanceSeconds(5);
        cluster.job("split").podCreationPaused();
        assertThat(cluster.cpuUsedBy("a", other.name)).containsExactly(3L, 1L);
        cluster.add(job("owner", pods(1)).inQueue("b")).advanceSeconds(5);
    }

    @Test
    void aVictimOnAnUnreachableNodeIsWaitedForOnlyUntilItIsLost() {
        cluster.keepEvictedPodsTerminating().add(queue("a").capability("cpu", 4));
        start(job("low", pods(1).cpu(4)));
        cluster.node("n0").ready = false;
        cluster.add(cluster.node("n0"), node("n1", 4))
                .add(job("urgent", pods(1)).inQueue("a").priority("high"))
                .advanceSeconds(20);
        assertThat(cluster.job("urgent").reason()).isEqualTo("WaitingForEvictions");

        cluster.advanceSeconds(11);

        assertThat(cluster.nodesOf("urgent")).containsExactly("n1");
        assertThat(cluster.evictedPods()).containsExactly("low-w-0");
    }
}
