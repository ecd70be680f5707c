package io.merapi.scheduler.preemption;

import static io.merapi.scheduler.fixture.JobWrapper.job;
import static io.merapi.scheduler.fixture.NodeWrapper.node;
import static io.merapi.scheduler.fixture.QueueWrapper.queue;
import static io.merapi.scheduler.fixture.SchedulerConfigs.WITH_PREEMPTION;
import static io.merapi.scheduler.fixture.SchedulerConfigs.withPlugin;
import static io.merapi.scheduler.fixture.TaskWrapper.pods;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.Keys;
import io.merapi.scheduler.fixture.JobWrapper;
import io.merapi.scheduler.fixture.SchedulerFixture;
import java.util.List;
import org.junit.jupiter.api.Test;

/** A policy's runTime.protected is a minimum run before eviction, which a tenant cannot renew. */
class ProtectedRunTimeTest {
    private static final int MINUTE = 60;

    private final SchedulerFixture cluster = new SchedulerFixture()
            .configure(WITH_PREEMPTION)
            .add(queue("a"), queue("b"))
            .queuePolicy("b", "{'runTime': {'protected': '10m'}}");

    private void assertStartsIn(int seconds, String job) {
        cluster.advanceSeconds(seconds - 1);
        assertThat(cluster.evictedPods()).isEmpty();
        cluster.advanceSeconds(2);
        assertThat(cluster.runningPods(job)).isNotEmpty();
    }

    @Test
    void aPreemptorWaitsForItAndSaysUntilWhen() {
        cluster.addNodes(1, 2).add(job("v", pods(2)).inQueue("b")).advanceSeconds(MINUTE);
        cluster.add(job("urgent", pods(1)).inQueue("b").priority("high")).assertSteadyState();
        assertThat(cluster.job("urgent").message())
                .contains("protected by runTime.protected of QueuePolicy \"b\" until 2026-01-01T00:10:00Z");
        assertStartsIn(9 * MINUTE - 75, "urgent");
    }

    @Test
    void itHoldsAgainstReclaimOfExtraPodsInAChildQueue() {
        cluster.add(queue("child").parent("b")).addNodes(1, 2);
        cluster.add(job("v", pods(2).minAvailable(1)).inQueue("child")).advanceSeconds(MINUTE);
        cluster.add(job("c", pods(1)).inQueue("a"));
        assertStartsIn(9 * MINUTE, "c");
    }

    @Test
    void theMessageNamesTheEarliestTimeAtWhichEnoughCanBeEvicted() {
        cluster.addNodes(3, 1);
        List.of("v0", "v1", "v2")
                .forEach(name -> cluster.add(job(name, pods(1)).inQueue("b")).advanceSeconds(MINUTE));
        cluster.add(job("urgent", pods(2)).inQueue("b").priority("high")).runUntilIdle();
        assertThat(cluster.job("urgent").message()).contains("until 2026-01-01T00:11:00Z");
        assertStartsIn(8 * MINUTE, "urgent");
    }

    @Test
    void aVictimWhoseProtectionHasEndedGoesInsteadOfAYoungerOne() {
        cluster.addNodes(2, 1).add(job("old", pods(1)).inQueue("b")).advanceSeconds(11 * MINUTE);
        cluster.add(job("young", pods(1)).inQueue("b")).advanceSeconds(1);
        cluster.add(job("c", pods(1)).inQueue("a")).advanceSeconds(1);
        assertThat(cluster.evictedPods()).containsExactly("old-w-0");
    }

    @Test
    void replacingThePodsOneByOneDoesNotRenewIt() {
        rollPods();
        cluster.add(job("c", pods(1)).inQueue("a"));
        assertStartsIn(2 * MINUTE, "c");
    }

    @Test
    void norDoesARestartOfTheSchedulerAfterThat() {
        rollPods();
        cluster.restartScheduler().add(job("c", pods(1)).inQueue("a"));
        assertStartsIn(2 * MINUTE, "c");
    }

    private void rollPods() {
        cluster.addNodes(1, 2).add(job("v", pods(2)).inQueue("b"));
        for (int index = 0; index < 2; index++) {
            cluster.advanceSeconds(4 * MINUTE)
                    .delete(cluster.pod("v-w-" + index))
                    .runUntilIdle();
        }
        assertThat(cluster.runningPods("v")).hasSize(2);
    }

    @Test
    void aNewPodGroupDoesNotRenewIt() {
        JobWrapper victim = job("v", pods(2)).inQueue("b");
        cluster.addNodes(1, 2).add(victim).advanceSeconds(8 * MINUTE);
        cluster.deletePodGroup("v").runUntilIdle().add(victim).restartScheduler();
        cluster.add(job("c", pods(1)).inQueue("a"));
        assertStartsIn(2 * MINUTE, "c");
    }

    @Test
    void servicesThatTakeTurnsAtRestartingDoNotKeepAPreemptorOut() {
        cluster.addNodes(2, 1).add(service("s0")).advanceSeconds(4 * MINUTE);
        cluster.add(service("s1")).advanceSeconds(MINUTE);
        cluster.add(job("urgent", pods(2)).inQueue("b").priority("high")).advanceSeconds(3 * MINUTE);
        cluster.deleteJob("s0").add(service("s2")).advanceSeconds(MINUTE);
        assertThat(cluster.runningPods("s2")).isEmpty();
        assertStartsIn(5 * MINUTE, "urgent");
    }

    private static JobWrapper service(String name) {
        return job(name, pods(1).spec(spec -> spec.withRestartPolicy("Always")))
                .inQueue("b")
                .owner(JobWrapper.PodOwner.CREATES_PODS_AT_ONCE);
    }

    @Test
    void itHoldsAgainstAZoneThatCloses() {
        cluster.configure(withPlugin(
                WITH_PREEMPTION.replace("backfill", "backfill, shuffle"),
                "tdm, arguments: {tdm.revocable-zone.z: 00:00-00:02}"));
        cluster.add(node("n", 1).label(Keys.REVOCABLE_ZONE, "z"));
        cluster.add(job("v", pods(1).annotated(Keys.REVOCABLE_ZONE, "*")).inQueue("b"));
        cluster.advanceSeconds(10 * MINUTE - 1);
        assertThat(cluster.runningPods("v")).hasSize(1);
        assertThat(cluster.evictedPods()).isEmpty();
        cluster.advanceSeconds(MINUTE + 1);
        assertThat(cluster.evictedPods()).containsExactly("v-w-0");
    }

    @Test
    void aFalseEstimateBuysNoTimeInReservedCapacity() {
        cluster.addNodes(2, 1)
                .add(job("first", pods(1)).runningEstimate(15 * MINUTE).runsFor(15 * MINUTE))
                .advanceSeconds(1)
                .add(job("gang", pods(2)))
                .advanceSeconds(12 * MINUTE)
                .add(job("liar", pods(1)).inQueue("default").runningEstimate(MINUTE))
                .queuePolicy("default", "{'runTime': {'protected': '1h'}}")
                .advanceSeconds(4 * MINUTE);
        assertThat(cluster.evictedPods()).containsExactly("liar-w-0");
        assertThat(cluster.runningPods("gang")).hasSize(2);
    }

    @Test
    void removingThePolicyEndsTheWait() {
        cluster.addNodes(1, 2).add(job("v", pods(2)).inQueue("b")).advanceSeconds(MINUTE);
        cluster.add(job("c", pods(1)).inQueue("a")).advanceSeconds(MINUTE);
        cluster.queuePolicy("b", "{}").advanceSeconds(1);
        assertThat(cluster.runningPods("c")).hasSize(1);
    }
}
