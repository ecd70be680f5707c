package io.merapi.scheduler.binding;

import static io.merapi.scheduler.fixture.JobWrapper.job;
import static io.merapi.scheduler.fixture.NodeWrapper.GPU;
import static io.merapi.scheduler.fixture.NodeWrapper.node;
import static io.merapi.scheduler.fixture.TaskWrapper.pods;
import static io.merapi.scheduler.fixture.TaskWrapper.task;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.Keys;
import io.merapi.scheduler.fixture.JobWrapper;
import io.merapi.scheduler.fixture.JobWrapper.PodOwner;
import io.merapi.scheduler.fixture.NodeWrapper;
import io.merapi.scheduler.fixture.PodWrapper;
import io.merapi.scheduler.fixture.SchedulerFixture;
import io.merapi.scheduler.fixture.TaskWrapper;
import io.merapi.scheduler.plan.Effect;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A gang's minimum is bound together or not at all, also after a crash or a refused bind. */
class GangSchedulingTest {
    private final SchedulerFixture cluster = new SchedulerFixture();

    @Test
    void ofTwoGangsThatEachNeedTheClusterOneRunsWholeAndTheOtherFollows() {
        cluster.addNodes(4, 1).add(job("a", pods(4)), job("b", pods(4))).assertSteadyState();
        assertThat(cluster.runningPods("a")).hasSize(4);
        assertThat(cluster.runningPods("b")).isEmpty();

        cluster.completePods("a").runUntilIdle();
        assertThat(cluster.runningPods("b")).hasSize(4);
        assertThat(cluster.job("a").phase()).isEqualTo("Completed");
    }

    @Test
    void aPodFromBeforeAnEditOfItsJobDoesNotCompleteTheGang() {
        JobWrapper job = job("a", task("new", 2).annotated(Keys.SPEC_REVISION, "2"))
                .annotated(Keys.SPEC_REVISION, "2")
                .owner(PodOwner.CREATES_NO_PODS);
        cluster.addNodes(2, 1).add(job);
        cluster.createPod(job, job.tasks.getFirst(), 0);
        PodWrapper late = cluster.createPod(job, task("new", 2).annotated(Keys.SPEC_REVISION, "1"), 1);
        assertThat(cluster.runUntilIdle().runningPods("a")).isEmpty();

        cluster.delete(late).createPod(job, job.tasks.getFirst(), 1);
        assertThat(cluster.runUntilIdle().runningPods("a")).hasSize(2);
    }

    @Test
    void podsThatArriveInterleavedStillMakeOneWholeGang() {
        JobWrapper a = job("a", pods(4)).owner(PodOwner.CREATES_NO_PODS).minResources(Map.of());
        JobWrapper b = job("b", pods(4)).owner(PodOwner.CREATES_NO_PODS).minResources(Map.of());
        cluster.addNodes(4, 1).add(a, b);
        for (int index = 0; index < 4; index++) {
            for (JobWrapper job : List.of(b, a)) {
                cluster.createPod(job, job.tasks.getFirst(), index);
                cluster.runUntilIdle();
            }
        }
        assertThat(cluster.runningPods("b")).hasSize(4);
        assertThat(cluster.runningPods("a")).isEmpty();
    }

    @Test
    void aGangThatACrashLeftHalfBoundIsCompletedFirst() {
        cluster.add(job("a", pods(4)), job("urgent", pods(2)).priority("high").podCreationPaused())
                .runUntilIdle();
        cluster.advanceSeconds(20)
                .resumePodCreation("urgent")
                .crashAfterBinds(2)
                .addNodes(4, 1)
                .assertSteadyState();
        assertThat(cluster.runningPods("a")).hasSize(4);
        assertThat(cluster.runningPods("urgent")).isEmpty();
    }

    @Test
    void aFailedTrialLeavesNothingHeld() {
        cluster.addNodes(9, 1).add(job("ten", pods(10)), job("small", pods(9))).assertSteadyState();
        assertThat(cluster.runningPods("small")).hasSize(9);
    }

    @Test
    void roleMinimumsComeBeforeAnyExtraPod() {
        cluster.addNodes(1, 4)
                .add(job("j", task("a", 6).minAvailable(1), task("b", 2)))
                .assertSteadyState();
        assertThat(cluster.runningPods("j"))
                .extracting(pod -> pod.name)
                .containsExactlyInAnyOrder("j-a-0", "j-a-1", "j-b-0", "j-b-1");
    }

    @Test
    void manyPodsOfOneRoleDoNotMakeUpForAnother() {
        cluster.addNodes(1, 8)
                .add(job("j", task("a", 6).minAvailable(1), task("b", 1).with(GPU, 1)))
                .assertSteadyState();
        assertThat(cluster.runningPods("j")).isEmpty();
    }

    @Test
    void roleMinimumsDoNotBindWhenTheJobAsksForLessThanTheirSum() {
        cluster.addNodes(1, 8)
                .add(job("j", task("a", 2), task("b", 1).with(GPU, 1)).minAvailable(2))
                .assertSteadyState();
        assertThat(cluster.runningPods("j")).hasSize(2);
    }

    @ParameterizedTest
    @CsvSource({"a,b,binpack", "b,a,binpack", "a,b,nodeorder", "b,a,nodeorder"})
    void theHardestPodGoesFirst(String small, String large, String scorer) {
        cluster.configure("{actions: allocate, tiers: [{plugins: [{name: gang}, {name: " + scorer + "}]}]}");
        cluster.add(node("big", 8), node("little", 4))
                .add(job("j", task(small, 1).cpu(3), task(large, 1).cpu(7)))
                .runUntilIdle();
        assertThat(cluster.pod("j-" + large + "-0").node).isEqualTo("big");
        assertThat(cluster.pod("j-" + small + "-0").node).isEqualTo("little");
    }

    @Test
    void aSearchFindsThePackingThatGreedMisses() {
        cluster.addNodes(2, 10)
                .add(job("j", task("a", 2).cpu(4), task("b", 4).cpu(3)))
                .assertSteadyState();
        assertThat(cluster.runningPods("j")).hasSize(6);
    }

    @Test
    void aGangThatLostAMemberGetsItsPlaceBackFirst() {
        cluster.addNodes(3, 1)
                .add(job("gang", pods(3)))
                .runUntilIdle()
                .add(job("single", pods(1))
                        .priority("high")
                        .minResources(Map.of())
                        .owner(PodOwner.CREATES_PODS_AT_ONCE))
                .runUntilIdle();
        NodeWrapper drained = cluster.node(cluster.pod("gang-w-0").node).cordoned();
        cluster.add(drained).delete(cluster.pod("gang-w-0")).advanceSeconds(600);
        assertThat(cluster.job("gang").phase()).isEqualTo("Unknown");
        assertThat(cluster.runningPods("gang")).hasSize(2);

        drained.cordoned = false;
        cluster.add(drained).assertSteadyState();
        assertThat(cluster.runningPods("gang")).hasSize(3);
        assertThat(cluster.job("gang").phase()).isEqualTo("Running");
    }

    @Test
    void aPodWhoseBindIsRefusedBacksOffAndSaysSo() {
        cluster.addNodes(1, 1)
                .refuseBinds(pod -> pod.job.name.equals("a"))
                .add(job("a", pods(1)), job("b", pods(1)))
                .runUntilIdle();
        assertThat(cluster.runningPods("b")).hasSize(1);
        assertThat(cluster.pod("a-w-0").reason()).isEqualTo("SchedulerError");
        assertThat(cluster.job("a").message()).isEqualTo("pod \"a-w-0\" could not be bound: denied by policy");
    }

    @Test
    void aRefusedMemberKeepsItsAssignmentAndCompletesTheGang() {
        cluster.addNodes(3, 1)
                .refuseBinds(pod -> pod.name.equals("a-w-1"))
                .add(job("a", pods(3)), job("b", pods(1)))
                .advanceSeconds(5);
        assertThat(cluster.job("a").phase()).isEqualTo("Inqueue");
        assertThat(cluster.runningPods("b")).isEmpty();

        cluster.refuseBinds(_ -> false).advanceSeconds(5).assertSteadyState();
        assertThat(cluster.runningPods("a")).hasSize(3);
    }

    @Test
    void aRefusedMemberLeavesANodeThatWasCordonedWhileItsBindWasOnTheWay() {
        cluster.add(node("n0", 1), node("n1", 1), node("n2", 1))
                .refuseBinds(pod -> {
                    boolean refused = pod.name.equals("a-w-1") && !cluster.node("n1").cordoned;
                    if (refused) {
                        cluster.add(cluster.node("n1").cordoned());
                    }
                    return refused;
                })
                .add(job("a", pods(2)))
                .advanceSeconds(5);

        assertThat(cluster.nodesOf("a")).containsExactlyInAnyOrder("n0", "n2");
    }

    @Test
    void aGangThatStaysPartialIsReleased() {
        cluster.addNodes(3, 1)
                .refuseBinds(pod -> pod.name.equals("a-w-1"))
                .add(job("a", pods(3)), job("b", pods(3)))
                .advanceSeconds(59);
        assertThat(cluster.runningPods("a")).hasSize(2);

        cluster.advanceSeconds(2);
        assertThat(cluster.runningPods("a")).isEmpty();
        assertThat(cluster.job("a").reason()).isEqualTo("GangReleased");
        assertThat(cluster.runningPods("b")).hasSize(3);
    }

    @Test
    void conformanceKeepsCriticalPodsFromBeingReleased() {
        cluster.addNodes(3, 1)
                .refuseBinds(pod -> pod.name.equals("a-w-1"))
                .add(job("a", pods(3).spec(spec -> spec.withPriorityClassName("system-cluster-critical"))));
        assertThat(cluster.effectsOf(() -> cluster.advanceSeconds(300))).noneMatch(Effect.Evict.class::isInstance);
        assertThat(cluster.runningPods("a")).hasSize(2);
    }

    @Test
    void replacementsForAWholeFailedGangGoTogether() {
        JobWrapper job = job("j", pods(2)).owner(PodOwner.CREATES_PODS_AT_ONCE);
        cluster.addNodes(2, 1).add(job).runUntilIdle();
        cluster.runningPods("j").forEach(pod -> cluster.setPhase(pod, "Failed"));
        cluster.createPod(job, job.tasks.getFirst(), 2);
        assertThat(cluster.runUntilIdle().runningPods("j")).isEmpty();

        cluster.createPod(job, job.tasks.getFirst(), 3);
        assertThat(cluster.runUntilIdle().runningPods("j")).hasSize(2);
    }

    @Test
    void aJobsLastPodRunsThoughTheOthersFailed() {
        cluster.addNodes(2, 1).add(job("j", pods(3).minAvailable(2))).runUntilIdle();
        cluster.runningPods("j").forEach(pod -> cluster.setPhase(pod, "Failed"));
        assertThat(cluster.assertSteadyState().runningPods("j")).hasSize(1);
    }

    @Test
    void aGangIsBoundOnlyOnceItsLastGateIsLifted() {
        TaskWrapper gated = task("b", 1).spec(spec -> spec.addNewSchedulingGate("example.com/gate"));
        cluster.addNodes(1, 4).add(job("j", task("a", 1), gated)).assertSteadyState();
        assertThat(cluster.runningPods("j")).isEmpty();
        assertThat(cluster.job("j").reason()).isEqualTo("SchedulingGated");
        assertThat(cluster.pod("j-b-0").reason()).isNull();

        gated.spec(_ -> {});
        assertThat(cluster.update(cluster.pod("j-b-0")).runUntilIdle().runningPods("j"))
                .hasSize(2);
    }
}
