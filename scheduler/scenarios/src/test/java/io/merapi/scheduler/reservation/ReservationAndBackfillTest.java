package io.merapi.scheduler.reservation;

import static io.merapi.scheduler.fixture.JobWrapper.job;
import static io.merapi.scheduler.fixture.QueueWrapper.queue;
import static io.merapi.scheduler.fixture.SchedulerConfigs.WITH_PREEMPTION;
import static io.merapi.scheduler.fixture.SchedulerConfigs.withArguments;
import static io.merapi.scheduler.fixture.SchedulerConfigs.withPlugin;
import static io.merapi.scheduler.fixture.TaskWrapper.pods;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.Keys;
import io.merapi.scheduler.config.SchedulerConfig;
import io.merapi.scheduler.fixture.JobWrapper;
import io.merapi.scheduler.fixture.JobWrapper.PodOwner;
import io.merapi.scheduler.fixture.SchedulerFixture;
import io.merapi.scheduler.plan.Effect;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Nodes are reserved for a starving gang, and short jobs are backfilled onto them meanwhile. */
class ReservationAndBackfillTest {
    private final SchedulerFixture cluster = new SchedulerFixture()
            .configure(withArguments(SchedulerConfig.BUILT_IN, "allocate", "reservation.after: 1m"));

    /**
     * Three of four CPUs are in use for 1000 s, and a gang that needs all four has waited long enough for a
     * reservation.
     */
    private JobWrapper starvingGang() {
        JobWrapper gang = job("gang", pods(4));
        cluster.addNodes(4, 1)
                .add(job("long", pods(3)).runningEstimate(1000).runsFor(1000))
                .runUntilIdle()
                .add(gang)
                .advanceSeconds(60);
        return gang;
    }

    @Test
    void theHoldShowsOnTheGroupAndOutlastsARestart() {
        JobWrapper gang = starvingGang();
        cluster.add(job("small", pods(1)).priority("high"))
                .advanceSeconds(1)
                .restartScheduler()
                .advanceSeconds(10);
        assertThat(gang.annotations.get(Keys.HOLD))
                .isEqualTo("{\"cause\":\"reservation\",\"since\":\"2026-01-01T00:01:00Z\"}");
        assertThat(gang.message()).contains("nodes are reserved for it");
        assertThat(cluster.job("small").message()).contains("reserved for a gang that has waited long");
        assertThat(cluster.effectsOf(() -> cluster.restartScheduler().advanceSeconds(30)))
                .isEmpty();
        cluster.advanceSeconds(1000 - 101);
        assertThat(cluster.runningPods("gang")).hasSize(4);
        assertThat(gang.annotations).doesNotContainKeys(Keys.HOLD, Keys.ESTIMATED_START);
    }

    @Test
    void onlyAJobThatEndsInTimeUsesTheHeldCapacity() {
        starvingGang();
        cluster.add(
                        job("unknown", pods(1)),
                        job("slow", pods(1)).runningEstimate(941),
                        job("protected", pods(1)).runningEstimate(9).annotated(Keys.PREEMPTABLE, "false"),
                        job("quick", pods(1)).runningEstimate(940).runsFor(940))
                .runUntilIdle();
        assertThat(Stream.of("unknown", "slow", "protected", "quick")
                        .map(name -> cluster.runningPods(name).size()))
                .containsExactly(0, 0, 0, 1);
        assertThat(cluster.advanceSeconds(940).runningPods("gang")).hasSize(4);
        assertThat(cluster.evictedPods()).isEmpty();
    }

    @Test
    void aJobThatOverrunsIsEvictedOnceItIsAllThatIsInTheWay() {
        starvingGang();
        cluster.add(job("liar", pods(1)).runningEstimate(10)).advanceSeconds(939);
        assertThat(cluster.evictedPods()).isEmpty();
        cluster.advanceSeconds(1);
        assertThat(cluster.evictions())
                .singleElement()
                .extracting(Effect.Evict::message)
                .asString()
                .contains("podgroup/gang", "runningEstimate");
        assertThat(cluster.runningPods("gang")).hasSize(4);
    }

    @ParameterizedTest
    @CsvSource({"10h, false", "10h, true", "'', false", "'', true"})
    void aBackfilledJobIsHeldToTheEstimateThatLetItIn(String laterEstimate, boolean restart) {
        starvingGang();
        JobWrapper liar = job("liar", pods(1)).runningEstimate(10);
        cluster.add(liar).advanceSeconds(5);
        assertThat(cluster.runningPods("liar")).hasSize(1);

        liar.annotations.put(Keys.RUNNING_ESTIMATE, laterEstimate);
        cluster.add(liar).advanceSeconds(95);
        (restart ? cluster.restartScheduler() : cluster).advanceSeconds(840);

        assertThat(cluster.evictedPods()).containsExactly("liar-w-0");
        assertThat(cluster.runningPods("gang")).hasSize(4);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aBackfilledJobIsStillEvictedAfterItsPodGroupIsReplaced(boolean restart) {
        starvingGang();
        JobWrapper liar = job("liar", pods(1)).runningEstimate(10);
        cluster.add(liar).advanceSeconds(5);
        assertThat(cluster.runningPods("liar")).hasSize(1);

        liar.annotations.put(Keys.RUNNING_ESTIMATE, "10h");
        cluster.deletePodGroup("liar").advanceSeconds(5).add(liar).advanceSeconds(90);
        (restart ? cluster.restartScheduler() : cluster).advanceSeconds(840);

        assertThat(cluster.evictedPods()).containsExactly("liar-w-0");
        assertThat(cluster.runningPods("gang")).hasSize(4);
    }

    @Test
    void aJobThatWasThereFirstMayOverrun() {
        cluster.addNodes(2, 1)
                .add(job("early", pods(1)).runningEstimate(10))
                .advanceSeconds(1)
                .add(job("gang", pods(2)))
                .advanceSeconds(1000);
        assertThat(cluster.evictedPods()).isEmpty();
    }

    @Test
    void theNodesThatWillBeFreeFirstAreTheOnesReserved() {
        cluster.addNodes(2, 2)
                .add(
                        job("late", pods(1).nodeSelector("kubernetes.io/hostname", "n0"))
                                .runningEstimate(900),
                        job("soon", pods(1).nodeSelector("kubernetes.io/hostname", "n1"))
                                .runningEstimate(300))
                .runUntilIdle();
        cluster.add(job("large", pods(1).cpu(2)))
                .advanceSeconds(60)
                .add(job("small", pods(2).minAvailable(1)))
                .runUntilIdle();
        assertThat(cluster.nodesOf("small")).containsExactly("n0");
    }

    @Test
    void waitingJobsShowWhenTheyShouldStart() {
        JobWrapper gang = starvingGang().runningEstimate(600);
        JobWrapper next = job("next", pods(2));
        JobWrapper last = job("zlast", pods(3));
        cluster.add(gang, next, last).advanceSeconds(10);
        assertThat(gang.annotations).containsEntry(Keys.ESTIMATED_START, "2026-01-01T00:17:00Z");
        assertThat(next.message()).endsWith("expected to start by 2026-01-01T00:27:00Z");
        assertThat(last.annotations).doesNotContainKey(Keys.ESTIMATED_START);
    }

    @Test
    void anEstimateDoesNotStartAgainWhenTheGroupIsRecreated() {
        JobWrapper gang = starvingGang();
        JobWrapper running = cluster.job("long");
        cluster.deletePodGroup("long").advanceSeconds(300).add(running).advanceSeconds(10);

        assertThat(gang.annotations).containsEntry(Keys.ESTIMATED_START, "2026-01-01T00:17:00Z");
    }

    @Test
    void noCapacityIsHeldBehindAServiceOrAnotherSchedulersPod() {
        cluster.addNodes(3, 1)
                .addOtherSchedulersPod("n0", pods(1))
                .add(job("service", pods(1).spec(spec -> spec.withRestartPolicy("Always")))
                        .owner(PodOwner.CREATES_PODS_AT_ONCE))
                .runUntilIdle();
        cluster.add(job("gang", pods(2)))
                .advanceSeconds(600)
                .add(job("small", pods(1)))
                .assertSteadyState();
        assertThat(cluster.runningPods("small")).hasSize(1);
    }

    @Test
    void aReservationThatGetsNowhereIsSuspendedUntilThePodInItsWayHasEnded() {
        cluster.addNodes(2, 1)
                .add(job("endless", pods(1)))
                .runUntilIdle()
                .add(job("gang", pods(2)))
                .advanceSeconds(61)
                .add(job("small", pods(1)).runsFor(5))
                .advanceSeconds(1799);
        assertThat(cluster.podsOf("small")).noneMatch(pod -> pod.node != null);
        assertThat(cluster.advanceSeconds(1).runningPods("small")).hasSize(1);
        assertThat(cluster.job("gang").annotations.get(Keys.HOLD)).contains("\"lapses\":1", "\"suspended\":true");
        assertThat(cluster.advanceSeconds(7000)
                        .add(job("later", pods(1)))
                        .assertSteadyState()
                        .runningPods("later"))
                .hasSize(1);

        cluster.completePods("endless")
                .add(job("last", pods(1)).priority("high"))
                .runUntilIdle();

        assertThat(cluster.runningPods("last")).isEmpty();
        assertThat(cluster.completePods("later").runUntilIdle().runningPods("gang"))
                .hasSize(2);
    }

    @Test
    void capabilityIsReservedWithoutIdlingAnyNode() {
        cluster.addNodes(1, 4)
                .add(queue("q").capability("cpu", 2))
                .add(job("a", pods(1)).inQueue("q"))
                .runUntilIdle()
                .add(job("gang", pods(2)).inQueue("q"))
                .advanceSeconds(60);
        cluster.add(job("b", pods(1)).inQueue("q"), job("outsider", pods(3))).runUntilIdle();
        assertThat(List.of(
                        cluster.runningPods("b").size(),
                        cluster.runningPods("outsider").size()))
                .containsExactly(0, 3);
        cluster.completePods("outsider").completePods("a").runUntilIdle();
        assertThat(cluster.runningPods("gang")).hasSize(2);
    }

    @Test
    void anOldBacklogDoesNotKeepAnotherQueueFromItsShare() {
        cluster.addNodes(8, 1).add(queue("a"), queue("b"));
        IntStream.range(0, 100)
                .forEach(index ->
                        cluster.add(job("a" + index, pods(1)).inQueue("a").runsFor(40 + index % 7)));
        cluster.advanceSeconds(100)
                .add(job("b", pods(8).minAvailable(1)).inQueue("b"))
                .advanceSeconds(50);
        assertThat(cluster.cpuUsedBy("b").getFirst()).isGreaterThanOrEqualTo(4);
    }

    @Test
    void aGuaranteeIsGoodAlsoOnReservedNodes() {
        cluster.addNodes(3, 1)
                .add(queue("sure").guarantee("cpu", 1))
                .add(job("a", pods(1)))
                .runUntilIdle()
                .add(job("gang", pods(2)))
                .advanceSeconds(60);
        cluster.add(job("owner", pods(1)).inQueue("sure")).runUntilIdle();
        assertThat(cluster.runningPods("owner")).hasSize(1);
    }

    @Test
    void aGangThatCouldPreemptTheHolderTakesItsReservedCapacity() {
        cluster.configure(withArguments(WITH_PREEMPTION, "allocate", "reservation.after: 1m"));
        starvingGang();
        cluster.add(job("urgent", pods(1)).priority("high")).runUntilIdle();
        assertThat(cluster.runningPods("urgent")).hasSize(1);
        assertThat(cluster.evictedPods()).isEmpty();
        assertThat(cluster.job("gang").annotations).containsKey(Keys.HOLD);
    }

    @Test
    void slaPutsTheEarliestDeadlineFirstAndAGroupMayNameItsOwn() {
        cluster.configure(withPlugin("sla"))
                .add(
                        job("a", pods(1)),
                        job("b", pods(1)).annotated(Keys.SLA_WAITING_TIME, "1h"),
                        job("c", pods(1)).annotated(Keys.SLA_WAITING_TIME, "30s"));
        cluster.advanceSeconds(1).addNodes(1, 1).runUntilIdle();
        assertThat(cluster.runningPods("c")).hasSize(1);
    }

    @Test
    void aHolderThatIsDeletedFreesItsPlaceAmongTheReservations() {
        cluster.configure(
                withArguments(SchedulerConfig.BUILT_IN, "allocate", "reservation.after: 1m, reservation.limit: 1"));
        starvingGang();
        JobWrapper next = job("next", pods(2)).inQueue("other");
        cluster.add(queue("other")).add(next).advanceSeconds(120);
        assertThat(next.annotations).doesNotContainKey(Keys.HOLD);

        cluster.deleteJob("gang").advanceSeconds(1);
        assertThat(next.annotations).containsKey(Keys.HOLD);
    }

    @Test
    void aJobThatWasNotBackfilledIsNoOverrunThoughItGotANewPodOnAReservedNode() {
        cluster.addNodes(3, 1)
                .add(job("early", pods(2)).runningEstimate(200))
                .advanceSeconds(1)
                .add(job("gang", pods(3)))
                .advanceSeconds(100);
        cluster.delete(cluster.pod("early-w-0"))
                .advanceSeconds(10)
                .restartScheduler()
                .advanceSeconds(1000);

        assertThat(cluster.evictedPods()).isEmpty();
    }

    @Test
    void aBackfilledJobIsStillKnownAfterARestart() {
        starvingGang();
        cluster.add(job("liar", pods(1)).runningEstimate(10))
                .advanceSeconds(100)
                .restartScheduler()
                .advanceSeconds(840);

        assertThat(cluster.evictedPods()).containsExactly("liar-w-0");
    }

    @Test
    void overrunsMayBeTolerated() {
        cluster.configure(withArguments(SchedulerConfig.BUILT_IN, "allocate", "reservation.after: 1m")
                .replaceFirst("}}]", "}}, {name: backfill, arguments: {backfill.evictOverruns: false}}]"));
        starvingGang();
        cluster.add(job("liar", pods(1)).runningEstimate(10)).advanceSeconds(2000);

        assertThat(cluster.runningPods("liar")).hasSize(1);
    }

    @Test
    void backfillEndsIfThePodsTurnOutNotToBePreemptable() {
        starvingGang();
        cluster.add(job("sly", pods(1).annotated(Keys.PREEMPTABLE, "false")).runningEstimate(10))
                .advanceSeconds(30);

        assertThat(cluster.runningPods("sly")).isEmpty();
    }

    @Test
    void theWaitOfAGangThatHasRunCountsFromWhenItLostItsCapacity() {
        cluster.configure(withArguments(WITH_PREEMPTION, "allocate", "reservation.after: 1m"));
        JobWrapper old = job("old", pods(2));
        cluster.addNodes(2, 1)
                .add(old)
                .advanceSeconds(1000)
                .add(job("urgent", pods(1)).priority("high"))
                .advanceSeconds(59);
        assertThat(old.annotations).doesNotContainKey(Keys.HOLD);

        cluster.advanceSeconds(1);
        assertThat(old.annotations).containsKey(Keys.HOLD);
    }
}
