package io.merapi.scheduler.enqueue;

import static io.merapi.scheduler.fixture.JobWrapper.job;
import static io.merapi.scheduler.fixture.NodeWrapper.node;
import static io.merapi.scheduler.fixture.QueueWrapper.queue;
import static io.merapi.scheduler.fixture.TaskWrapper.pods;
import static io.merapi.scheduler.fixture.TaskWrapper.task;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Quantity;
import io.merapi.scheduler.fixture.JobWrapper;
import io.merapi.scheduler.fixture.JobWrapper.PodOwner;
import io.merapi.scheduler.fixture.SchedulerFixture;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The enqueue action: when a PodGroup becomes Inqueue, and what its minResources hold until its pods exist. */
class EnqueueTest {
    private final SchedulerFixture cluster = new SchedulerFixture();

    private static JobWrapper jobWithoutPods(String name, long cpu) {
        return job(name, pods(2)).owner(PodOwner.CREATES_NO_PODS).minResources(Map.of("cpu", cpu));
    }

    @Test
    void aGroupWithNoPodsReachesInqueue() {
        cluster.addNodes(1, 4)
                .add(jobWithoutPods("sized", 2), job("empty").owner(PodOwner.CREATES_NO_PODS))
                .assertSteadyState();
        assertThat(List.of(cluster.job("sized").phase(), cluster.job("empty").phase()))
                .containsOnly("Inqueue");
    }

    @Test
    void overcommitBoundsWhatIsEnqueuedAhead() {
        cluster.addNodes(1, 10)
                .add(jobWithoutPods("a", 6), jobWithoutPods("b", 6), jobWithoutPods("c", 1))
                .assertSteadyState();
        assertThat(Stream.of("a", "b", "c")
                        .filter(job -> cluster.job(job).phase().equals("Inqueue")))
                .containsExactly("a", "c");
        assertThat(cluster.job("b").message())
                .isEqualTo("waiting for free cpu that is not promised to other groups: minResources asks for 6 cpu");

        assertThat(cluster.deleteJob("c").runUntilIdle().job("b").phase()).isEqualTo("Inqueue");
    }

    @Test
    void anEnqueuedGroupHoldsItsMinResourcesForThePodsToCome() {
        cluster.addNodes(1, 20)
                .add(queue("q").capability("cpu", 10))
                .add(jobWithoutPods("a", 8).inQueue("q"), job("b", pods(4)).inQueue("q"))
                .assertSteadyState();
        assertThat(cluster.job("b").phase()).isEqualTo("Pending");
        assertThat(cluster.job("b").reason()).isEqualTo("QueueAtCapability");
    }

    @Test
    void aJobHoldsTheMinResourcesOfItsLaterTasksWhileItsFirstRuns() {
        cluster.addNodes(1, 20)
                .add(queue("q").capability("cpu", 10))
                .add(job("staged", pods(2)).inQueue("q").minResources(Map.of("cpu", 8L, "pods", 8L)))
                .runUntilIdle()
                .add(job("next", pods(4)).inQueue("q"))
                .assertSteadyState();
        assertThat(cluster.runningPods("staged")).hasSize(2);
        assertThat(cluster.runningPods("next")).isEmpty();

        assertThat(cluster.setPhase(cluster.pod("staged-w-0"), "Succeeded")
                        .runUntilIdle()
                        .runningPods("next"))
                .isEmpty();
        assertThat(cluster.deleteJob("staged").runUntilIdle().runningPods("next"))
                .hasSize(4);
    }

    @Test
    void aJobThatFitsNoNodeIsEnqueuedAndHoldsNoMinResources() {
        cluster.addNodes(2, 5)
                .add(queue("q").capability("cpu", 10))
                .add(job("wide", pods(1).cpu(7)).inQueue("q"))
                .runUntilIdle()
                .add(jobWithoutPods("next", 10).inQueue("q"))
                .assertSteadyState();
        assertThat(cluster.pod("wide-w-0").reason()).isEqualTo("Unschedulable");
        assertThat(cluster.job("next").phase()).isEqualTo("Inqueue");

        assertThat(cluster.add(node("large", 8)).runUntilIdle().runningPods("wide"))
                .hasSize(1);
    }

    @Test
    void theMinResourcesOfAWaitingGangLeaveNoCapacityIdle() {
        cluster.addNodes(1, 10)
                .addOtherSchedulersPod("n0", pods(1))
                .add(job("whole", pods(10)))
                .runUntilIdle();
        assertThat(cluster.job("whole").phase()).isEqualTo("Inqueue");
        assertThat(cluster.add(job("small", pods(5))).assertSteadyState().runningPods("small"))
                .hasSize(5);
    }

    @Test
    void aDriverWaitsForCapacityForItsExecutors() {
        cluster.addNodes(1, 10).addOtherSchedulersPod("n0", pods(1).cpu(7));
        cluster.add(job("spark", task("driver", 1))
                        .owner(PodOwner.CREATES_PODS_AT_ONCE)
                        .minResources(Map.of("cpu", 6L)))
                .assertSteadyState();
        assertThat(cluster.runningPods("spark")).isEmpty();
        assertThat(cluster.pod("spark-driver-0").message())
                .isEqualTo("waiting for free cpu that is not promised to other groups: minResources asks for 6 cpu");
    }

    @Test
    void capacityIsHeldForAnEnqueuedJobsPodsButNotForLong() {
        cluster.addNodes(1, 4)
                .add(
                        job("slow", pods(4)).priority("high").podCreationPaused(),
                        job("ready", pods(4)).owner(PodOwner.CREATES_PODS_AT_ONCE))
                .advanceSeconds(9);
        assertThat(cluster.runningPods("ready")).isEmpty();
        assertThat(cluster.queue("default").allocated).containsEntry("cpu", 0L);

        assertThat(cluster.advanceSeconds(2).runningPods("ready")).hasSize(4);
    }

    @Test
    void heldCapacityThatAnotherSchedulerTakesIsFoundElsewhere() {
        cluster.addNodes(2, 4)
                .add(job("j", pods(4)).podCreationPaused())
                .runUntilIdle()
                .addOtherSchedulersPod("n0", pods(1).cpu(4))
                .resumePodCreation("j")
                .runUntilIdle();
        assertThat(cluster.nodesOf("j")).hasSize(4).containsOnly("n1");
    }

    @Test
    void aNamespaceWhosePodsDoNotComeIsWaitedForOnlyOnce() {
        IntStream.range(0, 30)
                .forEach(index -> cluster.add(job("stuck" + index, pods(4)).podCreationPaused()));
        cluster.addNodes(1, 4)
                .advanceSeconds(1)
                .add(job("healthy", pods(1)).owner(PodOwner.CREATES_PODS_AT_ONCE))
                .advanceSeconds(10);
        assertThat(cluster.runningPods("healthy")).hasSize(1);
    }

    @Test
    void minResourcesInOnePoolDoNotBlockAnother() {
        cluster.add(node("g", 16).nodeGroup("gpu"), node("c", 8).nodeGroup("cpu"))
                .add(queue("gpu").onNodeGroups("gpu"), queue("cpu").onNodeGroups("cpu"));
        cluster.add(jobWithoutPods("large", 16).inQueue("gpu"))
                .runUntilIdle()
                .add(jobWithoutPods("small", 2).inQueue("cpu"))
                .assertSteadyState();
        assertThat(cluster.job("small").phase()).isEqualTo("Inqueue");
    }

    @Test
    void absurdMinResourcesLeaveNoTraceInTheEnqueuedTotal() {
        cluster.addNodes(1, 10).addOtherSchedulersPod("n0", pods(1).cpu(10));
        Stream.of("x", "y")
                .forEach(name -> cluster.add(job(name, pods(1))
                        .owner(PodOwner.CREATES_PODS_AT_ONCE)
                        .minResources(Map.of("cpu", Long.MAX_VALUE))));
        cluster.runUntilIdle()
                .deleteJob("x")
                .deleteJob("y")
                .add(jobWithoutPods("fits", 2), jobWithoutPods("over", 1))
                .runUntilIdle();
        assertThat(List.of(cluster.job("fits").phase(), cluster.job("over").phase()))
                .containsExactly("Inqueue", "Pending");
    }

    @Test
    void podsThatOutgrowTheirTemplateArePlacedAsTheyAre() {
        cluster.addNodes(2, 2)
                .add(job("j", pods(2).mutatedOnCreate(spec -> spec.addToOverhead("cpu", new Quantity("1")))))
                .assertSteadyState();
        assertThat(cluster.nodesOf("j")).containsExactlyInAnyOrder("n0", "n1");
    }

    @Test
    void withoutEnqueueEveryGroupIsEnqueued() {
        cluster.configure("{actions: allocate, tiers: [{plugins: [{name: gang}, {name: overcommit}]}]}")
                .addNodes(1, 1)
                .add(job("a", pods(1)), job("b", pods(1)))
                .assertSteadyState();
        assertThat(cluster.job("b").phase()).isEqualTo("Inqueue");
    }
}
