package io.merapi.scheduler;

import static io.merapi.scheduler.scenario.Confs.BY_CAPACITY;
import static io.merapi.scheduler.scenario.Confs.EVICTING;
import static io.merapi.scheduler.scenario.SimJob.job;
import static io.merapi.scheduler.scenario.SimNode.node;
import static io.merapi.scheduler.scenario.SimQueue.queue;
import static io.merapi.scheduler.scenario.SimTask.pods;
import static io.merapi.scheduler.scenario.SimTask.task;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.scheduler.facts.Change;
import io.merapi.scheduler.plan.Effect;
import io.merapi.scheduler.scenario.Rules;
import io.merapi.scheduler.scenario.SimJob;
import io.merapi.scheduler.scenario.SimJob.Owner;
import io.merapi.scheduler.scenario.SimTask;
import io.merapi.scheduler.scenario.World;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class EvictionTest {
    private final World world = new World().configure(EVICTING).set(new Change.PriorityClassSet("middle", 50, false));

    private static SimJob urgent(SimTask... tasks) {
        return job("urgent", tasks).priority("high");
    }

    @Test
    void freeRoomAndFreeableRoomCountTogether() {
        world.nodes(1, 4)
                .add(job("a", pods(1)), job("b", pods(1)))
                .after(1)
                .add(urgent(pods(3)))
                .staysQuiet();
        assertThat(world.evicted()).hasSize(1);
        assertThat(world.running("urgent")).hasSize(3);
    }

    @Test
    void surplusPodsGoBeforeAWholeGangOfLowerPriority() {
        world.nodes(1, 4)
                .add(job("elastic", pods(3).min(1)).priority("middle"), job("whole", pods(1)))
                .after(1)
                .add(urgent(pods(2)))
                .staysQuiet();
        assertThat(world.evicted()).containsExactlyInAnyOrder("elastic-w-1", "elastic-w-2");
    }

    @Test
    void aRoleKeepsItsOwnMinimum() {
        world.nodes(1, 4)
                .add(job("j", task("boss", 1).cpu(2), task("w", 2).min(0)))
                .after(1)
                .add(urgent(pods(1).cpu(2)))
                .staysQuiet();
        assertThat(world.evicted()).containsExactlyInAnyOrder("j-w-0", "j-w-1");
    }

    @Test
    void theLowestPriorityGoesAndThenTheLeastWork() {
        world.nodes(1, 3)
                .add(job("old", pods(1)))
                .after(100)
                .add(job("young", pods(1)))
                .after(100)
                .add(job("youngest", pods(1)).priority("middle"))
                .after(1);
        world.add(urgent(pods(1))).staysQuiet();
        assertThat(world.evicted()).containsExactly("young-w-0");
    }

    @Test
    void oneLargePodGoesRatherThanManySmallOnes() {
        world.nodes(4, 4).add(job("large", pods(1).cpu(4))).after(100);
        IntStream.range(0, 12).forEach(index -> world.add(job("small" + index, pods(1))));
        world.after(1).add(urgent(pods(1).cpu(4))).staysQuiet();
        assertThat(world.evicted()).containsExactly("large-w-0");
    }

    @Test
    void aQueuesExcessIsSpentOnOneNode() {
        world.configure(BY_CAPACITY)
                .nodes(4, 4)
                .add(queue("a").deserves("cpu", 12), queue("b").deserves("cpu", 4));
        IntStream.range(0, 16)
                .forEach(index -> world.add(
                                job("a" + index, pods(1).selecting("kubernetes.io/hostname", "n" + index % 4))
                                        .in("a"))
                        .after(1));
        world.add(job("b", pods(1).cpu(4)).in("b")).staysQuiet();
        assertThat(world.evicted()).hasSize(4);
        assertThat(world.running("b")).hasSize(1);
    }

    @Test
    void aGroupWhosePodsAreNotKnownIsAdmittedForWhatItCanTakeBack() {
        world.nodes(1, 8)
                .add(queue("a"), queue("b"))
                .add(job("a", pods(8).min(1)).in("a"))
                .after(1);
        world.add(
                        job("half", pods(4)).in("b").owner(Owner.CREATES_NO_PODS),
                        job("more", pods(5)).in("b").owner(Owner.CREATES_NO_PODS))
                .after(30);
        assertThat(List.of(world.job("half").phase(), world.job("more").phase()))
                .containsExactly("Inqueue", "Pending");
    }

    @Test
    void aPodThatIsLeavingAnywaySparesAnother() {
        world.lingering()
                .nodes(2, 2)
                .add(job("a", pods(1).cpu(2)), job("b", pods(1).cpu(2)))
                .after(1)
                .add(urgent(pods(1)))
                .settle();
        world.add(job("second", pods(1)).priority("high")).settle().letGo().staysQuiet();
        assertThat(world.evicted()).hasSize(1);
        assertThat(world.running("second")).hasSize(1);
    }

    @Test
    void twoExtraPodsAreNotGivenAVictimEachWhereOneVictimMakesRoomForBoth() {
        // The job that may not evict only adds to what its queue wants, so that the whole cluster is that queue's
        // share.
        SimJob patient = job("patient", pods(1).spec(spec -> spec.withPreemptionPolicy("Never")));
        world.nodes(4, 1)
                .add(queue("a").weight(10_000), queue("b"))
                .add(job("single", pods(1)).in("b"), job("pair", pods(2)).in("b"))
                .after(1)
                .lingering()
                .add(job("elastic", pods(3).min(1)).in("a"), patient.in("a"))
                .after(5);

        assertThat(world.evicted()).containsExactlyInAnyOrder("pair-w-0", "pair-w-1");
    }

    @Test
    void victimsAreToldWhoTookTheirRoom() {
        world.nodes(1, 2)
                .add(queue("a"), queue("b"))
                .add(job("low", pods(2).min(1)).in("a"))
                .after(1)
                .add(job("other", pods(1)).in("b"))
                .settle()
                .add(urgent(pods(1)).in("a"))
                .settle();
        assertThat(world.evictions())
                .extracting(Effect.Evict::message)
                .containsExactly(
                        "reclaimed for PodGroup ns/other: queue \"b\" takes back its share",
                        "preempted by PodGroup ns/urgent, which has a higher priority");
    }

    @Test
    void aQueueAtItsCapabilityMakesRoomWithinItself() {
        world.lingering()
                .nodes(2, 4)
                .add(queue("q").capability("cpu", 2))
                .add(job("a", pods(1)).in("q"), job("b", pods(1)).in("q"))
                .after(1);
        world.add(urgent(pods(1)).in("q")).settle();
        assertThat(world.running("urgent")).isEmpty();
        world.letGo().staysQuiet();
        assertThat(world.running("urgent")).hasSize(1);
        assertThat(world.evicted()).hasSize(1);
    }

    @Test
    void aPodThatIsInTheWayByAntiAffinityIsTheVictim() {
        world.lingering()
                .nodes(1, 8)
                .add(job("foe", pods(1).label("app", "foe")))
                .after(100)
                .add(job("bystander", pods(1)))
                .after(1);
        world.add(urgent(pods(1).having(Rules.apart("foe", "kubernetes.io/hostname"))))
                .settle();
        assertThat(world.running("urgent")).isEmpty();
        world.letGo().settle();
        assertThat(world.evicted()).containsExactly("foe-w-0");
        assertThat(world.running("urgent")).hasSize(1);
    }

    @Test
    void anElasticJobTakesBackItsQueuesWholeShare() {
        world.nodes(4, 8)
                .add(queue("a"), queue("b").weight(3))
                .add(job("a", pods(32).min(1)).in("a"))
                .after(1)
                .add(job("b", pods(32).min(1)).in("b"))
                .staysQuiet();
        assertThat(world.cpuOf("a", "b")).containsExactly(8L, 24L);
        assertThat(world.evicted()).hasSize(24);
    }

    @Test
    void amongEqualsANewcomerTakesOnlySurplus() {
        world.nodes(1, 6)
                .add(job("elastic", pods(6).min(1)))
                .after(1)
                .add(job("new", pods(2)))
                .settle()
                .add(job("greedy", pods(3)))
                .staysQuiet();
        assertThat(world.evicted()).hasSize(2);
        assertThat(world.running("greedy")).isEmpty();
    }

    @Test
    void groupsAreNotAdmittedForRoomThatIsPromisedToOthers() {
        world.nodes(1, 22)
                .add(queue("a"), queue("b").weight(10))
                .add(job("a", pods(1)).in("a"))
                .after(1);
        IntStream.range(0, 4)
                .forEach(index -> world.add(job("app" + index, pods(1))
                                .in("b")
                                .owner(Owner.CREATES_PODS_AT_ONCE)
                                .minResources(Map.of("cpu", 10L)))
                        .after(1));
        world.configure(EVICTING).after(30);

        assertThat(IntStream.range(0, 4)
                        .map(index -> world.running("app" + index).size()))
                .containsExactly(1, 1, 0, 0);
    }

    @Test
    void aVictimThatMadeUpTheSkewIsNotLetOffBecauseThereIsRoom() {
        world.add(node("a", 4).label("zone", "a"), node("b", 1).label("zone", "b"))
                .foreignPod("b", pods(1));
        world.add(job("low", pods(1).label("app", "x"))).after(1);
        world.add(urgent(pods(1).label("app", "x").having(Rules.spread("x", "zone", "DoNotSchedule"))))
                .after(1);

        assertThat(world.evicted()).containsExactly("low-w-0");
        assertThat(world.running("urgent")).hasSize(1);
    }

    @Test
    void clearingANodeMayTakeMoreThanAQueuesExcessButNotWhatItsWeightAssures() {
        world.nodes(4, 2).add(queue("a"), queue("b"));
        IntStream.range(0, 4)
                .forEach(index -> world.add(job(
                                "a" + index,
                                task("x", 1).selecting("kubernetes.io/hostname", "n" + index),
                                task("y", 1).selecting("kubernetes.io/hostname", "n" + (index + 1) % 4))
                        .in("a")));
        world.after(1).add(job("wide", pods(2).cpu(2)).in("b")).after(5);
        assertThat(world.evicted()).isEmpty();

        world.deleteJob("wide").add(job("b", pods(1).cpu(2)).in("b")).staysQuiet();
        assertThat(world.running("b")).hasSize(1);
        assertThat(world.evicted()).hasSize(4);
    }
}
