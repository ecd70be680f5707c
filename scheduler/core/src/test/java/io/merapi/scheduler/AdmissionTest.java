package io.merapi.scheduler;

import static io.merapi.scheduler.scenario.SimJob.job;
import static io.merapi.scheduler.scenario.SimNode.node;
import static io.merapi.scheduler.scenario.SimQueue.queue;
import static io.merapi.scheduler.scenario.SimTask.pods;
import static io.merapi.scheduler.scenario.SimTask.task;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Quantity;
import io.merapi.scheduler.scenario.SimJob;
import io.merapi.scheduler.scenario.SimJob.Owner;
import io.merapi.scheduler.scenario.World;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class AdmissionTest {
    private final World world = new World();

    private static SimJob podless(String name, long cpu) {
        return job(name, pods(2)).owner(Owner.CREATES_NO_PODS).minResources(Map.of("cpu", cpu));
    }

    @Test
    void aGroupWithNoPodsReachesInqueue() {
        world.nodes(1, 4)
                .add(podless("sized", 2), job("empty").owner(Owner.CREATES_NO_PODS))
                .staysQuiet();
        assertThat(List.of(world.job("sized").phase(), world.job("empty").phase()))
                .containsOnly("Inqueue");
    }

    @Test
    void overcommitBoundsWhatIsAdmittedAhead() {
        world.nodes(1, 10)
                .add(podless("a", 6), podless("b", 6), podless("c", 1))
                .staysQuiet();
        assertThat(Stream.of("a", "b", "c").filter(job -> world.job(job).phase().equals("Inqueue")))
                .containsExactly("a", "c");
        assertThat(world.job("b").message())
                .isEqualTo("waiting for free cpu that is not promised to other groups: minResources asks for 6 cpu");

        assertThat(world.deleteJob("c").settle().job("b").phase()).isEqualTo("Inqueue");
    }

    @Test
    void anAdmittedGroupKeepsItsQuotaForThePodsToCome() {
        world.nodes(1, 20)
                .add(queue("q").capability("cpu", 10))
                .add(podless("a", 8).in("q"), job("b", pods(4)).in("q"))
                .staysQuiet();
        assertThat(world.job("b").phase()).isEqualTo("Pending");
        assertThat(world.job("b").reason()).isEqualTo("QueueAtCapability");
    }

    @Test
    void aJobKeepsTheQuotaOfItsLaterTasksWhileItsFirstRuns() {
        world.nodes(1, 20)
                .add(queue("q").capability("cpu", 10))
                .add(job("staged", pods(2)).in("q").minResources(Map.of("cpu", 8L, "pods", 8L)))
                .settle()
                .add(job("next", pods(4)).in("q"))
                .staysQuiet();
        assertThat(world.running("staged")).hasSize(2);
        assertThat(world.running("next")).isEmpty();

        assertThat(world.end(world.pod("staged-w-0"), "Succeeded").settle().running("next"))
                .isEmpty();
        assertThat(world.deleteJob("staged").settle().running("next")).hasSize(4);
    }

    @Test
    void aJobThatFitsNoNodeIsAdmittedAndHoldsNoQuota() {
        world.nodes(2, 5)
                .add(queue("q").capability("cpu", 10))
                .add(job("wide", pods(1).cpu(7)).in("q"))
                .settle()
                .add(podless("next", 10).in("q"))
                .staysQuiet();
        assertThat(world.pod("wide-w-0").reason).isEqualTo("Unschedulable");
        assertThat(world.job("next").phase()).isEqualTo("Inqueue");

        assertThat(world.add(node("large", 8)).settle().running("wide")).hasSize(1);
    }

    @Test
    void theQuotaOfAWaitingGangLeavesNoRoomIdle() {
        world.nodes(1, 10).foreignPod("n0", pods(1)).add(job("whole", pods(10))).settle();
        assertThat(world.job("whole").phase()).isEqualTo("Inqueue");
        assertThat(world.add(job("small", pods(5))).staysQuiet().running("small"))
                .hasSize(5);
    }

    @Test
    void aDriverWaitsForRoomForItsExecutors() {
        world.nodes(1, 10).foreignPod("n0", pods(1).cpu(7));
        world.add(job("spark", task("driver", 1))
                        .owner(Owner.CREATES_PODS_AT_ONCE)
                        .minResources(Map.of("cpu", 6L)))
                .staysQuiet();
        assertThat(world.running("spark")).isEmpty();
        assertThat(world.pod("spark-driver-0").message)
                .isEqualTo("waiting for free cpu that is not promised to other groups: minResources asks for 6 cpu");
    }

    @Test
    void roomIsHeldForAnAdmittedJobsPodsButNotForLong() {
        world.nodes(1, 4)
                .add(
                        job("slow", pods(4)).priority("high").paused(),
                        job("ready", pods(4)).owner(Owner.CREATES_PODS_AT_ONCE))
                .after(9);
        assertThat(world.running("ready")).isEmpty();
        assertThat(world.queue("default").allocated).containsEntry("cpu", 0L);

        assertThat(world.after(2).running("ready")).hasSize(4);
    }

    @Test
    void heldRoomThatAnotherSchedulerTakesIsFoundElsewhere() {
        world.nodes(2, 4)
                .add(job("j", pods(4)).paused())
                .settle()
                .foreignPod("n0", pods(1).cpu(4))
                .resume("j")
                .settle();
        assertThat(world.nodesOf("j")).hasSize(4).containsOnly("n1");
    }

    @Test
    void aNamespaceWhosePodsDoNotComeIsWaitedForOnlyOnce() {
        IntStream.range(0, 30)
                .forEach(index -> world.add(job("stuck" + index, pods(4)).paused()));
        world.nodes(1, 4)
                .after(1)
                .add(job("healthy", pods(1)).owner(Owner.CREATES_PODS_AT_ONCE))
                .after(10);
        assertThat(world.running("healthy")).hasSize(1);
    }

    @Test
    void quotaInOnePoolDoesNotBlockAnother() {
        world.add(node("g", 16).group("gpu"), node("c", 8).group("cpu"))
                .add(queue("gpu").on("gpu"), queue("cpu").on("cpu"));
        world.add(podless("large", 16).in("gpu"))
                .settle()
                .add(podless("small", 2).in("cpu"))
                .staysQuiet();
        assertThat(world.job("small").phase()).isEqualTo("Inqueue");
    }

    @Test
    void absurdMinResourcesLeaveNoTraceInTheQuota() {
        world.nodes(1, 10).foreignPod("n0", pods(1).cpu(10));
        Stream.of("x", "y")
                .forEach(name -> world.add(job(name, pods(1))
                        .owner(Owner.CREATES_PODS_AT_ONCE)
                        .minResources(Map.of("cpu", Long.MAX_VALUE))));
        world.settle()
                .deleteJob("x")
                .deleteJob("y")
                .add(podless("fits", 2), podless("over", 1))
                .settle();
        assertThat(List.of(world.job("fits").phase(), world.job("over").phase()))
                .containsExactly("Inqueue", "Pending");
    }

    @Test
    void podsThatOutgrowTheirTemplateArePlacedAsTheyAre() {
        world.nodes(2, 2)
                .add(job("j", pods(2).injected(spec -> spec.addToOverhead("cpu", new Quantity("1")))))
                .staysQuiet();
        assertThat(world.nodesOf("j")).containsExactlyInAnyOrder("n0", "n1");
    }

    @Test
    void withoutEnqueueEveryGroupIsAdmitted() {
        world.configure("{actions: allocate, tiers: [{plugins: [{name: gang}, {name: overcommit}]}]}")
                .nodes(1, 1)
                .add(job("a", pods(1)), job("b", pods(1)))
                .staysQuiet();
        assertThat(world.job("b").phase()).isEqualTo("Inqueue");
    }
}
