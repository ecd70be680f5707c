package io.merapi.scheduler.fairshare;

import static io.merapi.scheduler.fixture.JobWrapper.job;
import static io.merapi.scheduler.fixture.NodeWrapper.node;
import static io.merapi.scheduler.fixture.TaskWrapper.pods;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.Keys;
import io.merapi.scheduler.fixture.PodWrapper;
import io.merapi.scheduler.fixture.SchedulerFixture;
import org.junit.jupiter.api.Test;

/** A pod counts under the user of its PodGroup, whatever the pod itself says. */
class UserAccountingTest {
    private final SchedulerFixture cluster = new SchedulerFixture().add(node("a", 4));

    @Test
    void theBindRecordsTheUserOfTheGroup() {
        cluster.add(job("train", pods(1).annotated(Keys.BOUND_USER, "user-b")).submittedBy("user-a"))
                .runUntilIdle();

        assertThat(cluster.pod("train-w-0").annotations).containsEntry(Keys.BOUND_USER, "user-a");
    }

    @Test
    void aGroupWithoutAUserCountsUnderItsNamespace() {
        cluster.add(job("train", pods(1).annotated(Keys.USER, "user-b"))).runUntilIdle();

        assertThat(cluster.pod("train-w-0").annotations).containsEntry(Keys.BOUND_USER, "namespace/ns");
    }

    @Test
    void theUserIsWrittenOnAPodThatLacksItOnceItsGroupIsGone() {
        PodWrapper pod = cluster.add(job("train", pods(1)).submittedBy("user-a"))
                .runUntilIdle()
                .pod("train-w-0");
        pod.annotations.clear();
        cluster.update(pod).restartScheduler().runUntilIdle();

        cluster.deletePodGroup("train").runUntilIdle();

        assertThat(pod.annotations).containsEntry(Keys.BOUND_USER, "user-a");
    }
}
