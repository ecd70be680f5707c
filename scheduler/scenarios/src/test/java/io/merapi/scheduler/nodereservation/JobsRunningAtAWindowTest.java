package io.merapi.scheduler.nodereservation;

import static io.merapi.scheduler.fixture.JobWrapper.job;
import static io.merapi.scheduler.fixture.TaskWrapper.pods;
import static io.merapi.scheduler.nodereservation.ReservedRack.HOUR;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.policy.v1.PodDisruptionBudget;
import io.merapi.api.Keys;
import io.merapi.api.nodereservation.NodeReservationStatus;
import io.merapi.scheduler.fixture.SchedulerConfigs;
import io.merapi.scheduler.fixture.SchedulerFixture;
import io.merapi.scheduler.plan.Effect;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What happens to the jobs that still run when a maintenance window starts. */
class JobsRunningAtAWindowTest {
    private static final String WINDOW =
            "NodeReservation \"firmware\" (maintenance, from 2026-01-01T10:00:00Z to 2026-01-01T12:00:00Z)";

    private final ReservedRack rack = new ReservedRack();
    private final SchedulerFixture cluster = rack.cluster;

    @Test
    void evictRunningDoesNotWaitForAMinimumRun() {
        cluster.queuePolicy("default", "{'runTime': {'protected': '3h'}}")
                .add(job("old", pods(8)))
                .runUntilIdle();

        rack.reserve("firmware", 1, 2, "'evictRunning': true").advanceSeconds(HOUR + 60);

        assertThat(cluster.evictedPods()).hasSize(8);
    }

    @Test
    void jobsThatStillRunAtTheStartStayAndAreWarnedOnce() {
        cluster.add(job("old", pods(8))).runUntilIdle();
        rack.reserve("firmware", 10, 12).runUntilIdle();

        List<Effect> effects = cluster.effectsOf(
                () -> cluster.advanceSeconds(10 * HOUR + 60).restartScheduler().advanceSeconds(60));

        assertThat(cluster.runningPods("old")).hasSize(8);
        assertThat(effects)
                .filteredOn(effect -> effect instanceof Effect.RecordPodGroupWarning
                        || effect instanceof Effect.RecordNodeReservationWarning)
                .hasSize(2);
        assertThat(rack.status("firmware"))
                .isEqualTo(new NodeReservationStatus(
                        "Active", "2026-01-01T12:00:00Z", 1, 4, "pods still run on its nodes"));

        cluster.completePods("old").advanceSeconds(10);
        assertThat(rack.status("firmware").remainingPods()).isZero();
    }

    @Test
    void evictRunningEvictsWholeGangsAtTheStartAndNotBefore() {
        cluster.add(job("old", pods(8)).annotated(Keys.PREEMPTABLE, "false")).runUntilIdle();
        rack.reserve("firmware", 10, 12, "'evictRunning': true").advanceSeconds(10 * HOUR - 1);
        assertThat(cluster.evictedPods()).isEmpty();

        cluster.advanceSeconds(60);

        assertThat(cluster.evictedPods()).hasSize(8);
        assertThat(cluster.evictions().getFirst().message()).isEqualTo("evicted for " + WINDOW);
        assertThat(cluster.job("old").reason()).isEqualTo("NodeReserved");
        assertThat(rack.status("firmware").remainingPods()).isZero();
    }

    @Test
    void evictRunningTakesOnlyThePodsThatAGangCanSpare() {
        cluster.add(job("elastic", pods(8).minAvailable(2))).runUntilIdle();
        rack.reserve("firmware", 1, 2, "'evictRunning': true").advanceSeconds(HOUR + 60);

        assertThat(cluster.evictedPods()).hasSize(4);
        assertThat(cluster.nodesOf("elastic")).hasSize(4).containsOnly("open");
    }

    @Test
    void evictRunningKeepsToDisruptionBudgetsAndNamesThem() {
        cluster.configure(SchedulerConfigs.withPlugin("pdb"))
                .add(job("old", pods(8).label("app", "old")))
                .apply(
                        PodDisruptionBudget.class,
                        "{'metadata': {'name': 'keep', 'namespace': 'ns'}, 'spec': {'selector': {'matchLabels': {'app': 'old'}}},"
                                + " 'status': {'disruptionsAllowed': 0, 'desiredHealthy': 8}}")
                .runUntilIdle();
        rack.reserve("firmware", 1, 2, "'evictRunning': true").advanceSeconds(HOUR + 60);
        assertThat(cluster.evictedPods()).isEmpty();
        assertThat(rack.status("firmware").message()).endsWith("protected by PodDisruptionBudget ns/keep");

        cluster.delete(PodDisruptionBudget.class, "keep").advanceSeconds(10);

        assertThat(cluster.evictedPods()).hasSize(8);
    }

    @Test
    void anEvictionThatWasRefusedIsTriedAgain() {
        cluster.add(job("old", pods(8))).refuseEvictions(_ -> true).runUntilIdle();
        rack.reserve("firmware", 1, 2, "'evictRunning': true").advanceSeconds(HOUR + 60);
        assertThat(cluster.runningPods("old")).hasSize(8);

        cluster.refuseEvictions(_ -> false).advanceSeconds(600);

        assertThat(cluster.runningPods("old")).isEmpty();
    }
}
