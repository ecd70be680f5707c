package io.merapi.scheduler.preemption;

import static io.merapi.scheduler.fixture.JobWrapper.job;
import static io.merapi.scheduler.fixture.QueueWrapper.queue;
import static io.merapi.scheduler.fixture.SchedulerConfigs.WITH_PREEMPTION;
import static io.merapi.scheduler.fixture.TaskWrapper.pods;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.Keys;
import io.merapi.scheduler.fixture.JobWrapper;
import io.merapi.scheduler.fixture.JobWrapper.PodOwner;
import io.merapi.scheduler.fixture.PodWrapper;
import io.merapi.scheduler.fixture.SchedulerFixture;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/**
 * An update to a waiting pod can raise its queue's demand, and so that queue's fair share. The queue must then reclaim,
 * even if nothing else happens in the cluster.
 */
class ReclaimAfterPodUpdateTest {
    private final SchedulerFixture cluster =
            new SchedulerFixture().configure(WITH_PREEMPTION).addNodes(1, 4).add(queue("training"), queue("serving"));
    private final JobWrapper update = job("update", pods(1)).inQueue("serving").owner(PodOwner.CREATES_NO_PODS);

    /** The pod that training loses keeps waiting, so the scheduler works out the shares again after every event. */
    @BeforeEach
    void servingReclaimsOneCpuOfItsTwo() {
        cluster.add(job("train", pods(4).minAvailable(1)).inQueue("training")).advanceSeconds(1);
        cluster.add(job("server", pods(1)).inQueue("serving")).advanceSeconds(5);
        assertThat(cluster.runningPods("train")).hasSize(3);
    }

    /** A Deployment's pod exists first. The controller then creates its PodGroup, and last annotates the pod. */
    @Test
    void aPodThatJoinsItsGroupLateReclaims() {
        PodWrapper pod = cluster.createPod(update, update.tasks.getFirst(), 0);
        pod.annotations.put(Keys.GROUP_NAME, "");
        cluster.update(pod).advanceSeconds(1);
        cluster.add(update).advanceSeconds(1);

        pod.annotations.clear();
        cluster.update(pod).advanceSeconds(5);

        assertThat(cluster.runningPods("update")).hasSize(1);
        assertThat(cluster.runningPods("train")).hasSize(2);
    }
}
