package io.merapi.scheduler;

import static io.merapi.scheduler.scenario.Confs.EVICTING;
import static io.merapi.scheduler.scenario.Confs.withArguments;
import static io.merapi.scheduler.scenario.Confs.withPlugin;
import static io.merapi.scheduler.scenario.SimJob.job;
import static io.merapi.scheduler.scenario.SimQueue.queue;
import static io.merapi.scheduler.scenario.SimTask.pods;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.Keys;
import io.merapi.scheduler.config.SchedulerConfig;
import io.merapi.scheduler.plan.Effect;
import io.merapi.scheduler.scenario.SimJob;
import io.merapi.scheduler.scenario.SimJob.Owner;
import io.merapi.scheduler.scenario.World;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ReservationTest {
    private final World world =
            new World().configure(withArguments(SchedulerConfig.BUILT_IN, "allocate", "reservation.after: 1m"));

    /** Three of four CPUs are in use for 1000 s, and a gang that needs them all is overdue. */
    private SimJob starving() {
        SimJob gang = job("gang", pods(4));
        world.nodes(4, 1)
                .add(job("long", pods(3)).estimate(1000).runsFor(1000))
                .settle()
                .add(gang)
                .after(60);
        return gang;
    }

    @Test
    void theHoldShowsOnTheGroupAndOutlastsARestart() {
        SimJob gang = starving();
        world.add(job("small", pods(1)).priority("high")).after(1).restart().after(10);
        assertThat(gang.annotations.get(Keys.HOLD))
                .isEqualTo("{\"cause\":\"reservation\",\"since\":\"2026-01-01T00:01:00Z\"}");
        assertThat(gang.message()).contains("nodes are reserved for it");
        assertThat(world.job("small").message()).contains("reserved for a gang that has waited long");
        assertThat(world.effectsOf(() -> world.restart().after(30))).isEmpty();
        world.after(1000 - 101);
        assertThat(world.running("gang")).hasSize(4);
        assertThat(gang.annotations).doesNotContainKeys(Keys.HOLD, Keys.ESTIMATED_START);
    }

    @Test
    void onlyAJobThatEndsInTimeUsesTheHeldRoom() {
        starving();
        world.add(
                        job("unknown", pods(1)),
                        job("slow", pods(1)).estimate(941),
                        job("protected", pods(1)).estimate(9).annotated(Keys.PREEMPTABLE, "false"),
                        job("quick", pods(1)).estimate(940).runsFor(940))
                .settle();
        assertThat(Stream.of("unknown", "slow", "protected", "quick")
                        .map(name -> world.running(name).size()))
                .containsExactly(0, 0, 0, 1);
        assertThat(world.after(940).running("gang")).hasSize(4);
        assertThat(world.evicted()).isEmpty();
    }

    @Test
    void aJobThatOverrunsIsEvictedOnceItIsAllThatIsInTheWay() {
        starving();
        world.add(job("liar", pods(1)).estimate(10)).after(939);
        assertThat(world.evicted()).isEmpty();
        world.after(1);
        assertThat(world.evictions())
                .singleElement()
                .extracting(Effect.Evict::message)
                .asString()
                .contains("ns/gang", "runningEstimate");
        assertThat(world.running("gang")).hasSize(4);
    }

    @Test
    void aJobThatWasThereFirstMayOverrun() {
        world.nodes(2, 1)
                .add(job("early", pods(1)).estimate(10))
                .after(1)
                .add(job("gang", pods(2)))
                .after(1000);
        assertThat(world.evicted()).isEmpty();
    }

    @Test
    void theNodesThatWillBeFreeFirstAreTheOnesReserved() {
        world.nodes(2, 2)
                .add(
                        job("late", pods(1).selecting("kubernetes.io/hostname", "n0"))
                                .estimate(900),
                        job("soon", pods(1).selecting("kubernetes.io/hostname", "n1"))
                                .estimate(300))
                .settle();
        world.add(job("large", pods(1).cpu(2)))
                .after(60)
                .add(job("small", pods(2).min(1)))
                .settle();
        assertThat(world.nodesOf("small")).containsExactly("n0");
    }

    @Test
    void waitingJobsAreToldWhenTheyShouldStart() {
        SimJob gang = starving().estimate(600);
        SimJob next = job("next", pods(2));
        SimJob last = job("zlast", pods(3));
        world.add(gang, next, last).after(10);
        assertThat(gang.annotations).containsEntry(Keys.ESTIMATED_START, "2026-01-01T00:17:00Z");
        assertThat(next.message()).endsWith("expected to start by 2026-01-01T00:27:00Z");
        assertThat(last.annotations).doesNotContainKey(Keys.ESTIMATED_START);
    }

    @Test
    void anEstimateDoesNotStartAgainWhenTheGroupIsMadeAnew() {
        SimJob gang = starving();
        SimJob running = world.job("long");
        world.deleteGroup("long").after(300).add(running).after(10);

        assertThat(gang.annotations).containsEntry(Keys.ESTIMATED_START, "2026-01-01T00:17:00Z");
    }

    @Test
    void noRoomIsHeldBehindAServiceOrAnotherSchedulersPod() {
        world.nodes(3, 1)
                .foreignPod("n0", pods(1))
                .add(job("service", pods(1).spec(spec -> spec.withRestartPolicy("Always")))
                        .owner(Owner.CREATES_PODS_AT_ONCE))
                .settle();
        world.add(job("gang", pods(2))).after(600).add(job("small", pods(1))).staysQuiet();
        assertThat(world.running("small")).hasSize(1);
    }

    @Test
    void aReservationThatGetsNowhereIsSuspendedUntilThePodInItsWayHasEnded() {
        world.nodes(2, 1)
                .add(job("endless", pods(1)))
                .settle()
                .add(job("gang", pods(2)))
                .after(61)
                .add(job("small", pods(1)).runsFor(5))
                .after(1799);
        assertThat(world.podsOf("small")).noneMatch(pod -> pod.node != null);
        assertThat(world.after(1).running("small")).hasSize(1);
        assertThat(world.job("gang").annotations.get(Keys.HOLD)).contains("\"lapses\":1", "\"suspended\":true");
        assertThat(world.after(7000).add(job("later", pods(1))).staysQuiet().running("later"))
                .hasSize(1);

        world.finish("endless").add(job("last", pods(1)).priority("high")).settle();

        assertThat(world.running("last")).isEmpty();
        assertThat(world.finish("later").settle().running("gang")).hasSize(2);
    }

    @Test
    void capabilityIsReservedWithoutIdlingAnyNode() {
        world.nodes(1, 4)
                .add(queue("q").capability("cpu", 2))
                .add(job("a", pods(1)).in("q"))
                .settle()
                .add(job("gang", pods(2)).in("q"))
                .after(60);
        world.add(job("b", pods(1)).in("q"), job("outsider", pods(3))).settle();
        assertThat(List.of(world.running("b").size(), world.running("outsider").size()))
                .containsExactly(0, 3);
        world.finish("outsider").finish("a").settle();
        assertThat(world.running("gang")).hasSize(2);
    }

    @Test
    void anOldBacklogDoesNotKeepAnotherQueueFromItsShare() {
        world.nodes(8, 1).add(queue("a"), queue("b"));
        IntStream.range(0, 100)
                .forEach(index -> world.add(job("a" + index, pods(1)).in("a").runsFor(40 + index % 7)));
        world.after(100).add(job("b", pods(8).min(1)).in("b")).after(50);
        assertThat(world.cpuOf("b").getFirst()).isGreaterThanOrEqualTo(4);
    }

    @Test
    void aGuaranteeIsGoodAlsoOnReservedNodes() {
        world.nodes(3, 1)
                .add(queue("sure").guarantee("cpu", 1))
                .add(job("a", pods(1)))
                .settle()
                .add(job("gang", pods(2)))
                .after(60);
        world.add(job("owner", pods(1)).in("sure")).settle();
        assertThat(world.running("owner")).hasSize(1);
    }

    @Test
    void aGangThatCouldPreemptTheHolderTakesItsReservedRoom() {
        world.configure(withArguments(EVICTING, "allocate", "reservation.after: 1m"));
        starving();
        world.add(job("urgent", pods(1)).priority("high")).settle();
        assertThat(world.running("urgent")).hasSize(1);
        assertThat(world.evicted()).isEmpty();
        assertThat(world.job("gang").annotations).containsKey(Keys.HOLD);
    }

    @Test
    void slaPutsTheEarliestDeadlineFirstAndAGroupMayNameItsOwn() {
        world.configure(withPlugin("sla"))
                .add(
                        job("a", pods(1)),
                        job("b", pods(1)).annotated(Keys.SLA_WAITING_TIME, "1h"),
                        job("c", pods(1)).annotated(Keys.SLA_WAITING_TIME, "30s"));
        world.after(1).nodes(1, 1).settle();
        assertThat(world.running("c")).hasSize(1);
    }

    @Test
    void aHolderThatIsDeletedFreesItsPlaceAmongTheReservations() {
        world.configure(
                withArguments(SchedulerConfig.BUILT_IN, "allocate", "reservation.after: 1m, reservation.limit: 1"));
        starving();
        SimJob next = job("next", pods(2)).in("other");
        world.add(queue("other")).add(next).after(120);
        assertThat(next.annotations).doesNotContainKey(Keys.HOLD);

        world.deleteJob("gang").after(1);
        assertThat(next.annotations).containsKey(Keys.HOLD);
    }

    @Test
    void aJobThatNeverBorrowedIsNoOverrunThoughItGotANewPodInReservedRoom() {
        world.nodes(3, 1)
                .add(job("early", pods(2)).estimate(200))
                .after(1)
                .add(job("gang", pods(3)))
                .after(100);
        world.delete(world.pod("early-w-0")).after(10).restart().after(1000);

        assertThat(world.evicted()).isEmpty();
    }

    @Test
    void aBorrowerIsStillKnownAfterARestart() {
        starving();
        world.add(job("liar", pods(1)).estimate(10)).after(100).restart().after(840);

        assertThat(world.evicted()).containsExactly("liar-w-0");
    }

    @Test
    void overrunsMayBeTolerated() {
        world.configure(withArguments(SchedulerConfig.BUILT_IN, "allocate", "reservation.after: 1m")
                .replaceFirst("}}]", "}}, {name: backfill, arguments: {backfill.evictOverruns: false}}]"));
        starving();
        world.add(job("liar", pods(1)).estimate(10)).after(2000);

        assertThat(world.running("liar")).hasSize(1);
    }

    @Test
    void aLoanEndsIfThePodsTurnOutNotToBePreemptable() {
        starving();
        world.add(job("sly", pods(1).annotated(Keys.PREEMPTABLE, "false")).estimate(10))
                .after(30);

        assertThat(world.running("sly")).isEmpty();
    }

    @Test
    void theWaitOfAGangThatHasRunCountsFromWhenItLostItsRoom() {
        world.configure(withArguments(EVICTING, "allocate", "reservation.after: 1m"));
        SimJob old = job("old", pods(2));
        world.nodes(2, 1)
                .add(old)
                .after(1000)
                .add(job("urgent", pods(1)).priority("high"))
                .after(59);
        assertThat(old.annotations).doesNotContainKey(Keys.HOLD);

        world.after(1);
        assertThat(old.annotations).containsKey(Keys.HOLD);
    }
}
