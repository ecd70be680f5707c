package io.merapi.scheduler.preemption;

import static io.merapi.scheduler.fixture.JobWrapper.job;
import static io.merapi.scheduler.fixture.NodeWrapper.node;
import static io.merapi.scheduler.fixture.QueueWrapper.queue;
import static io.merapi.scheduler.fixture.SchedulerConfigs.WITH_CAPACITY_PLUGIN;
import static io.merapi.scheduler.fixture.SchedulerConfigs.WITH_PREEMPTION;
import static io.merapi.scheduler.fixture.TaskWrapper.pods;
import static io.merapi.scheduler.fixture.TaskWrapper.task;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.scheduler.fixture.JobWrapper;
import io.merapi.scheduler.fixture.JobWrapper.PodOwner;
import io.merapi.scheduler.fixture.PodConstraintSpecs;
import io.merapi.scheduler.fixture.SchedulerFixture;
import io.merapi.scheduler.fixture.TaskWrapper;
import io.merapi.scheduler.plan.Effect;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Which pods preempt and reclaim evict. */
class VictimSelectionTest {
    private final SchedulerFixture cluster =
            new SchedulerFixture().configure(WITH_PREEMPTION).priorityClass("middle", 50);

    private static JobWrapper urgent(TaskWrapper... tasks) {
        return job("urgent", tasks).priority("high");
    }

    @Test
    void freeCapacityAndFreeableCapacityCountTogether() {
        cluster.addNodes(1, 4)
                .add(job("a", pods(1)), job("b", pods(1)))
                .advanceSeconds(1)
                .add(urgent(pods(3)))
                .assertSteadyState();
        assertThat(cluster.evictedPods()).hasSize(1);
        assertThat(cluster.runningPods("urgent")).hasSize(3);
    }

    @Test
    void surplusPodsGoBeforeAWholeGangOfLowerPriority() {
        cluster.addNodes(1, 4)
                .add(job("elastic", pods(3).minAvailable(1)).priority("middle"), job("whole", pods(1)))
                .advanceSeconds(1)
                .add(urgent(pods(2)))
                .assertSteadyState();
        assertThat(cluster.evictedPods()).containsExactlyInAnyOrder("elastic-w-1", "elastic-w-2");
    }

    @Test
    void aRoleKeepsItsOwnMinimum() {
        cluster.addNodes(1, 4)
                .add(job("j", task("boss", 1).cpu(2), task("w", 2).minAvailable(0)))
                .advanceSeconds(1)
                .add(urgent(pods(1).cpu(2)))
                .assertSteadyState();
        assertThat(cluster.evictedPods()).containsExactlyInAnyOrder("j-w-0", "j-w-1");
    }

    @Test
    void theLowestPriorityGoesAndThenTheLeastWork() {
        cluster.addNodes(1, 3)
                .add(job("old", pods(1)))
                .advanceSeconds(100)
                .add(job("young", pods(1)))
                .advanceSeconds(100)
                .add(job("youngest", pods(1)).priority("middle"))
                .advanceSeconds(1);
        cluster.add(urgent(pods(1))).assertSteadyState();
        assertThat(cluster.evictedPods()).containsExactly("young-w-0");
    }

    @Test
    void oneLargePodGoesRatherThanManySmallOnes() {
        cluster.addNodes(4, 4).add(job("large", pods(1).cpu(4))).advanceSeconds(100);
        IntStream.range(0, 12).forEach(index -> cluster.add(job("small" + index, pods(1))));
        cluster.advanceSeconds(1).add(urgent(pods(1).cpu(4))).assertSteadyState();
        assertThat(cluster.evictedPods()).containsExactly("large-w-0");
    }

    @Test
    void aQueuesExcessIsSpentOnOneNode() {
        cluster.configure(WITH_CAPACITY_PLUGIN)
                .addNodes(4, 4)
                .add(queue("a").deserved("cpu", 12), queue("b").deserved("cpu", 4));
        IntStream.range(0, 16)
                .forEach(index -> cluster.add(
                                job("a" + index, pods(1).nodeSelector("kubernetes.io/hostname", "n" + index % 4))
                                        .inQueue("a"))
                        .advanceSeconds(1));
        cluster.add(job("b", pods(1).cpu(4)).inQueue("b")).assertSteadyState();
        assertThat(cluster.evictedPods()).hasSize(4);
        assertThat(cluster.runningPods("b")).hasSize(1);
    }

    @Test
    void aGroupWhosePodsAreNotKnownIsEnqueuedForWhatItCanTakeBack() {
        cluster.addNodes(1, 8)
                .add(queue("a"), queue("b"))
                .add(job("a", pods(8).minAvailable(1)).inQueue("a"))
                .advanceSeconds(1);
        cluster.add(
                        job("half", pods(4)).inQueue("b").owner(PodOwner.CREATES_NO_PODS),
                        job("more", pods(5)).inQueue("b").owner(PodOwner.CREATES_NO_PODS))
                .advanceSeconds(30);
        assertThat(List.of(cluster.job("half").phase(), cluster.job("more").phase()))
                .containsExactly("Inqueue", "Pending");
    }

    @Test
    void aPodThatIsLeavingAnywaySparesAnother() {
        cluster.keepEvictedPodsTerminating()
                .addNodes(2, 2)
                .add(job("a", pods(1).cpu(2)), job("b", pods(1).cpu(2)))
                .advanceSeconds(1)
                .add(urgent(pods(1)))
                .runUntilIdle();
        cluster.add(job("second", pods(1)).priority("high"))
                .runUntilIdle()
                .removeTerminatingPods()
                .assertSteadyState();
        assertThat(cluster.evictedPods()).hasSize(1);
        assertThat(cluster.runningPods("second")).hasSize(1);
    }

    @Test
    void twoExtraPodsAreNotGivenAVictimEachWhereOneVictimFreesCapacityForBoth() {
        // This job may not preempt. It only raises its queue's demand, so that the whole cluster is that queue's share.
        JobWrapper patient = job("patient", pods(1).spec(spec -> spec.withPreemptionPolicy("Never")));
        cluster.addNodes(4, 1)
                .add(queue("a").weight(10_000), queue("b"))
                .add(job("single", pods(1)).inQueue("b"), job("pair", pods(2)).inQueue("b"))
                .advanceSeconds(1)
                .keepEvictedPodsTerminating()
                .add(job("elastic", pods(3).minAvailable(1)).inQueue("a"), patient.inQueue("a"))
                .advanceSeconds(5);

        assertThat(cluster.evictedPods()).containsExactlyInAnyOrder("pair-w-0", "pair-w-1");
    }

    @Test
    void theEvictionMessageNamesThePreemptor() {
        cluster.addNodes(1, 2)
                .add(queue("a"), queue("b"))
                .add(job("low", pods(2).minAvailable(1)).inQueue("a"))
                .advanceSeconds(1)
                .add(job("other", pods(1)).inQueue("b"))
                .runUntilIdle()
                .add(urgent(pods(1)).inQueue("a"))
                .runUntilIdle();
        assertThat(cluster.evictions())
                .extracting(Effect.Evict::message)
                .containsExactly(
                        "reclaimed for podgroup/other: queue \"b\" takes back its share",
                        "preempted by podgroup/urgent, which has a higher priority");
    }

    @Test
    void aQueueAtItsCapabilityPreemptsWithinItself() {
        cluster.keepEvictedPodsTerminating()
                .addNodes(2, 4)
                .add(queue("q").capability("cpu", 2))
                .add(job("a", pods(1)).inQueue("q"), job("b", pods(1)).inQueue("q"))
                .advanceSeconds(1);
        cluster.add(urgent(pods(1)).inQueue("q")).runUntilIdle();
        assertThat(cluster.runningPods("urgent")).isEmpty();
        cluster.removeTerminatingPods().assertSteadyState();
        assertThat(cluster.runningPods("urgent")).hasSize(1);
        assertThat(cluster.evictedPods()).hasSize(1);
    }

    @Test
    void aPodThatIsInTheWayByAntiAffinityIsTheVictim() {
        cluster.keepEvictedPodsTerminating()
                .addNodes(1, 8)
                .add(job("foe", pods(1).label("app", "foe")))
                .advanceSeconds(100)
                .add(job("bystander", pods(1)))
                .advanceSeconds(1);
        cluster.add(urgent(pods(1).withPodSpec(PodConstraintSpecs.podAntiAffinity("foe", "kubernetes.io/hostname"))))
                .runUntilIdle();
        assertThat(cluster.runningPods("urgent")).isEmpty();
        cluster.removeTerminatingPods().runUntilIdle();
        assertThat(cluster.evictedPods()).containsExactly("foe-w-0");
        assertThat(cluster.runningPods("urgent")).hasSize(1);
    }

    @Test
    void anElasticJobTakesBackItsQueuesWholeShare() {
        cluster.addNodes(4, 8)
                .add(queue("a"), queue("b").weight(3))
                .add(job("a", pods(32).minAvailable(1)).inQueue("a"))
                .advanceSeconds(1)
                .add(job("b", pods(32).minAvailable(1)).inQueue("b"))
                .assertSteadyState();
        assertThat(cluster.cpuUsedBy("a", "b")).containsExactly(8L, 24L);
        assertThat(cluster.evictedPods()).hasSize(24);
    }

    @Test
    void amongEqualsANewcomerTakesOnlySurplus() {
        cluster.addNodes(1, 6)
                .add(job("elastic", pods(6).minAvailable(1)))
                .advanceSeconds(1)
                .add(job("new", pods(2)))
                .runUntilIdle()
                .add(job("greedy", pods(3)))
                .assertSteadyState();
        assertThat(cluster.evictedPods()).hasSize(2);
        assertThat(cluster.runningPods("greedy")).isEmpty();
    }

    @Test
    void groupsAreNotEnqueuedForCapacityThatIsPromisedToOthers() {
        cluster.addNodes(1, 22)
                .add(queue("a"), queue("b").weight(10))
                .add(job("a", pods(1)).inQueue("a"))
                .advanceSeconds(1);
        IntStream.range(0, 4)
                .forEach(index -> cluster.add(job("app" + index, pods(1))
                                .inQueue("b")
                                .owner(PodOwner.CREATES_PODS_AT_ONCE)
                                .minResources(Map.of("cpu", 10L)))
                        .advanceSeconds(1));
        cluster.configure(WITH_PREEMPTION).advanceSeconds(30);

        assertThat(IntStream.range(0, 4)
                        .map(index -> cluster.runningPods("app" + index).size()))
                .containsExactly(1, 1, 0, 0);
    }

    @Test
    void aVictimThatMadeUpTheSkewIsNotReprievedBecauseThereIsFreeCapacity() {
        cluster.add(node("a", 4).label("zone", "a"), node("b", 1).label("zone", "b"))
                .addOtherSchedulersPod("b", pods(1));
        cluster.add(job("low", pods(1).label("app", "x"))).advanceSeconds(1);
        cluster.add(urgent(pods(1).label("app", "x")
                        .withPodSpec(PodConstraintSpecs.topologySpread("x", "zone", "DoNotSchedule"))))
                .advanceSeconds(1);

        assertThat(cluster.evictedPods()).containsExactly("low-w-0");
        assertThat(cluster.runningPods("urgent")).hasSize(1);
    }

    @Test
    void clearingANodeMayTakeMoreThanAQueuesExcessButNotWhatItsWeightAssures() {
        cluster.addNodes(4, 2).add(queue("a"), queue("b"));
        IntStream.range(0, 4)
                .forEach(index -> cluster.add(job(
                                "a" + index,
                                task("x", 1).nodeSelector("kubernetes.io/hostname", "n" + index),
                                task("y", 1).nodeSelector("kubernetes.io/hostname", "n" + (index + 1) % 4))
                        .inQueue("a")));
        cluster.advanceSeconds(1).add(job("wide", pods(2).cpu(2)).inQueue("b")).advanceSeconds(5);
        assertThat(cluster.evictedPods()).isEmpty();

        cluster.deleteJob("wide").add(job("b", pods(1).cpu(2)).inQueue("b")).assertSteadyState();
        assertThat(cluster.runningPods("b")).hasSize(1);
        assertThat(cluster.evictedPods()).hasSize(4);
    }
}
