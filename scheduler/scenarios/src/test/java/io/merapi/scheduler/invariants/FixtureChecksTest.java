package io.merapi.scheduler.invariants;

import static io.merapi.scheduler.fixture.JobWrapper.job;
import static io.merapi.scheduler.fixture.SchedulerConfigs.WITH_PREEMPTION;
import static io.merapi.scheduler.fixture.TaskWrapper.pods;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.merapi.scheduler.fixture.JobWrapper;
import io.merapi.scheduler.fixture.SchedulerFixture;
import org.junit.jupiter.api.Test;

/**
 * The fixture's own checks fail a test, through all the wiring that lies between them and it. Each case changes a
 * wrapper without writing it, so that the scheduler acts on objects that the checks see differently.
 */
class FixtureChecksTest {
    private final SchedulerFixture cluster =
            new SchedulerFixture().configure(WITH_PREEMPTION).addNodes(1, 2);

    @Test
    void anOverbookedNode() {
        cluster.add(job("j", pods(2))).node("n0").with("cpu", 1);

        assertThatThrownBy(cluster::runUntilIdle).hasMessageContaining("n0 is overbooked in cpu");
    }

    @Test
    void aPartlyBoundGang() {
        cluster.add(job("j", pods(2)).owner(JobWrapper.PodOwner.CREATES_NO_PODS));
        JobWrapper job = cluster.job("j");
        cluster.createPod(job, job.tasks.getFirst(), 0);
        cluster.createPod(job, job.tasks.getFirst(), 1);
        job.minAvailable(3);

        assertThatThrownBy(cluster::runUntilIdle).hasMessageContaining("j was given less than its minimum");
    }

    @Test
    void aPartlyEvictedGang() {
        cluster.add(job("low", pods(2).minAvailable(1)))
                .advanceSeconds(1)
                .job("low")
                .minAvailable(2);
        cluster.add(job("urgent", pods(1)).priority("high"));

        assertThatThrownBy(cluster::runUntilIdle).hasMessageContaining("low was left with less than its minimum");
    }
}
