package io.merapi.scheduler.preemption;

import static io.merapi.scheduler.fixture.JobWrapper.job;
import static io.merapi.scheduler.fixture.MixedGpuCluster.NVIDIA;
import static io.merapi.scheduler.fixture.NodeWrapper.node;
import static io.merapi.scheduler.fixture.QueueWrapper.queue;
import static io.merapi.scheduler.fixture.SchedulerConfigs.WITH_PREEMPTION;
import static io.merapi.scheduler.fixture.TaskWrapper.pods;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.scheduler.fixture.JobWrapper;
import io.merapi.scheduler.fixture.SchedulerFixture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** A gang of 256 GPUs that was reclaimed for one of 64 gets its turn back through its queue's past use. */
class ReclaimedGangGetsItsTurnTest {
    private static final int HOUR = 3_600;

    private final SchedulerFixture cluster =
            new SchedulerFixture().configure(WITH_PREEMPTION).add(queue("a"), queue("b"));
    private int submitted;

    /** Queue a always has one job of 64 GPUs and 70 minutes. The next comes a little before the last one ends. */
    private void keepSubmitting(int hours) {
        for (int hour = 0; hour < hours; hour++) {
            cluster.add(job("small" + submitted++, pods(8).with(NVIDIA, 8))
                    .inQueue("a")
                    .runsFor(70 * 60));
            cluster.advanceSeconds(HOUR);
        }
    }

    @Test
    void itStartsAgainAndFinishesThoughSmallJobsKeepComing() {
        IntStream.range(0, 32)
                .forEach(index -> cluster.add(node("n" + index, 64).with(NVIDIA, 8)));
        JobWrapper big = job("big", pods(32).with(NVIDIA, 8)).inQueue("b").runsFor(3 * HOUR);
        cluster.add(big).advanceSeconds(60);

        keepSubmitting(1);
        assertThat(cluster.evictedPods()).hasSize(32);
        assertThat(cluster.runningPods("small0")).hasSize(8);

        cluster.restartScheduler();
        keepSubmitting(4);
        assertThat(cluster.runningPods("big")).hasSize(32);
        assertThat(cluster.job("small4").message())
                .contains("it may not reclaim from jobs whose turn it is by past use");

        keepSubmitting(2);
        assertThat(big.phase()).isEqualTo("Completed");
        assertThat(cluster.evictedPods()).as("it is evicted only once").hasSize(32);

        cluster.advanceSeconds(3 * HOUR);
        assertThat(cluster.jobNames())
                .allMatch(name -> cluster.job(name).phase().equals("Completed"));
    }
}
