package io.merapi.scheduler.gpu;

import static io.merapi.scheduler.fixture.JobWrapper.job;
import static io.merapi.scheduler.fixture.MixedGpuCluster.NVIDIA;
import static io.merapi.scheduler.fixture.NodeWrapper.node;
import static io.merapi.scheduler.fixture.QueueWrapper.queue;
import static io.merapi.scheduler.fixture.TaskWrapper.pods;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.Keys;
import io.merapi.scheduler.fixture.JobWrapper;
import io.merapi.scheduler.fixture.SchedulerFixture;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** A PodGroup's minResources can name only units of a shared card, and not the memory that its pods book. */
class SharedCardMinResourcesTest {
    private final SchedulerFixture cluster = new SchedulerFixture();

    @Test
    void waitingGroupsAreChargedWhatTheyWillBookAndNotTheUnitsOfTheirMinResources() {
        cluster.add(node("n", 64).sharedCards(4, 64, 4))
                .add(queue("capped").capability(Keys.ANY_GPU, 1))
                .add(job("busy", pods(1).cpu(64)).inQueue("capped"))
                .runUntilIdle();
        for (int job = 0; job < 6; job++) {
            cluster.add(job("j" + job, pods(1).cpu(1).partOfCard(1))
                            .inQueue("capped")
                            .owner(JobWrapper.PodOwner.CREATES_PODS_AT_ONCE)
                            .minResources(Map.of(NVIDIA, 1L)))
                    .runUntilIdle();
        }

        cluster.add(job("next", pods(1).cpu(1).with(NVIDIA, 1)).inQueue("capped"))
                .runUntilIdle();

        assertThat(cluster.job("next").phase()).isEqualTo("Inqueue");
    }
}
