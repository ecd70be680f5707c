package io.merapi.scheduler;

import static io.merapi.scheduler.scenario.SimJob.job;
import static io.merapi.scheduler.scenario.SimNode.GPU;
import static io.merapi.scheduler.scenario.SimNode.node;
import static io.merapi.scheduler.scenario.SimTask.pods;
import static io.merapi.scheduler.scenario.SimTask.task;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.scheduler.plan.Effect;
import io.merapi.scheduler.scenario.SimJob;
import io.merapi.scheduler.scenario.SimJob.Owner;
import io.merapi.scheduler.scenario.SimNode;
import io.merapi.scheduler.scenario.SimTask;
import io.merapi.scheduler.scenario.World;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class GangTest {
    private final World world = new World();

    @Test
    void ofTwoGangsThatEachNeedTheClusterOneRunsWholeAndTheOtherFollows() {
        world.nodes(4, 1).add(job("a", pods(4)), job("b", pods(4))).staysQuiet();
        assertThat(world.running("a")).hasSize(4);
        assertThat(world.running("b")).isEmpty();

        world.finish("a").settle();
        assertThat(world.running("b")).hasSize(4);
        assertThat(world.job("a").phase()).isEqualTo("Completed");
    }

    @Test
    void podsThatArriveInterleavedStillMakeOneWholeGang() {
        SimJob a = job("a", pods(4)).owner(Owner.CREATES_NO_PODS).minResources(Map.of());
        SimJob b = job("b", pods(4)).owner(Owner.CREATES_NO_PODS).minResources(Map.of());
        world.nodes(4, 1).add(a, b);
        for (int index = 0; index < 4; index++) {
            for (SimJob job : List.of(b, a)) {
                world.createPod(job, job.tasks.getFirst(), index);
                world.settle();
            }
        }
        assertThat(world.running("b")).hasSize(4);
        assertThat(world.running("a")).isEmpty();
    }

    @Test
    void aGangThatACrashLeftHalfBoundIsCompletedFirst() {
        world.add(job("a", pods(4)), job("urgent", pods(2)).priority("high").paused())
                .settle();
        world.after(20).resume("urgent").crashAfterBinds(2).nodes(4, 1).staysQuiet();
        assertThat(world.running("a")).hasSize(4);
        assertThat(world.running("urgent")).isEmpty();
    }

    @Test
    void aFailedTrialLeavesNothingHeld() {
        world.nodes(9, 1).add(job("ten", pods(10)), job("small", pods(9))).staysQuiet();
        assertThat(world.running("small")).hasSize(9);
    }

    @Test
    void roleMinimumsComeBeforeAnyExtraPod() {
        world.nodes(1, 4).add(job("j", task("a", 6).min(1), task("b", 2))).staysQuiet();
        assertThat(world.running("j"))
                .extracting(pod -> pod.name)
                .containsExactlyInAnyOrder("j-a-0", "j-a-1", "j-b-0", "j-b-1");
    }

    @Test
    void manyPodsOfOneRoleDoNotMakeUpForAnother() {
        world.nodes(1, 8)
                .add(job("j", task("a", 6).min(1), task("b", 1).with(GPU, 1)))
                .staysQuiet();
        assertThat(world.running("j")).isEmpty();
    }

    @Test
    void roleMinimumsDoNotBindWhenTheJobAsksForLessThanTheirSum() {
        world.nodes(1, 8)
                .add(job("j", task("a", 2), task("b", 1).with(GPU, 1)).min(2))
                .staysQuiet();
        assertThat(world.running("j")).hasSize(2);
    }

    @ParameterizedTest
    @CsvSource({"a,b,binpack", "b,a,binpack", "a,b,nodeorder", "b,a,nodeorder"})
    void theHardestPodGoesFirst(String small, String large, String scorer) {
        world.configure("{actions: allocate, tiers: [{plugins: [{name: gang}, {name: " + scorer + "}]}]}");
        world.add(node("big", 8), node("little", 4))
                .add(job("j", task(small, 1).cpu(3), task(large, 1).cpu(7)))
                .settle();
        assertThat(world.pod("j-" + large + "-0").node).isEqualTo("big");
        assertThat(world.pod("j-" + small + "-0").node).isEqualTo("little");
    }

    @Test
    void aSearchFindsThePackingThatGreedMisses() {
        world.nodes(2, 10)
                .add(job("j", task("a", 2).cpu(4), task("b", 4).cpu(3)))
                .staysQuiet();
        assertThat(world.running("j")).hasSize(6);
    }

    @Test
    void aGangThatLostAMemberGetsItsPlaceBackFirst() {
        world.nodes(3, 1)
                .add(job("gang", pods(3)))
                .settle()
                .add(job("single", pods(1))
                        .priority("high")
                        .minResources(Map.of())
                        .owner(Owner.CREATES_PODS_AT_ONCE))
                .settle();
        SimNode drained = world.node(world.pod("gang-w-0").node).cordoned();
        world.add(drained).delete(world.pod("gang-w-0")).after(600);
        assertThat(world.job("gang").phase()).isEqualTo("Unknown");
        assertThat(world.running("gang")).hasSize(2);

        drained.cordoned = false;
        world.add(drained).staysQuiet();
        assertThat(world.running("gang")).hasSize(3);
        assertThat(world.job("gang").phase()).isEqualTo("Running");
    }

    @Test
    void aPodWhoseBindIsRefusedBacksOffAndSaysSo() {
        world.nodes(1, 1)
                .refuseBinds(pod -> pod.job.name.equals("a"))
                .add(job("a", pods(1)), job("b", pods(1)))
                .settle();
        assertThat(world.running("b")).hasSize(1);
        assertThat(world.pod("a-w-0").reason).isEqualTo("SchedulerError");
        assertThat(world.job("a").message()).isEqualTo("pod \"a-w-0\" could not be bound: denied by policy");
    }

    @Test
    void aRefusedMemberKeepsItsSeatAndCompletesTheGang() {
        world.nodes(3, 1)
                .refuseBinds(pod -> pod.name.equals("a-w-1"))
                .add(job("a", pods(3)), job("b", pods(1)))
                .after(5);
        assertThat(world.job("a").phase()).isEqualTo("Inqueue");
        assertThat(world.running("b")).isEmpty();

        world.refuseBinds(_ -> false).after(5).staysQuiet();
        assertThat(world.running("a")).hasSize(3);
    }

    @Test
    void aRefusedMemberLeavesANodeThatWasCordonedWhileItsBindWasOnTheWay() {
        world.add(node("n0", 1), node("n1", 1), node("n2", 1))
                .refuseBinds(pod -> {
                    boolean refused = pod.name.equals("a-w-1") && !world.node("n1").cordoned;
                    if (refused) {
                        world.add(world.node("n1").cordoned());
                    }
                    return refused;
                })
                .add(job("a", pods(2)))
                .after(5);

        assertThat(world.nodesOf("a")).containsExactlyInAnyOrder("n0", "n2");
    }

    @Test
    void aGangThatStaysPartialIsReleased() {
        world.nodes(3, 1)
                .refuseBinds(pod -> pod.name.equals("a-w-1"))
                .add(job("a", pods(3)), job("b", pods(3)))
                .after(59);
        assertThat(world.running("a")).hasSize(2);

        world.after(2);
        assertThat(world.running("a")).isEmpty();
        assertThat(world.job("a").reason()).isEqualTo("GangReleased");
        assertThat(world.running("b")).hasSize(3);
    }

    @Test
    void conformanceKeepsCriticalPodsFromBeingReleased() {
        world.nodes(3, 1)
                .refuseBinds(pod -> pod.name.equals("a-w-1"))
                .add(job("a", pods(3).spec(spec -> spec.withPriorityClassName("system-cluster-critical"))));
        assertThat(world.effectsOf(() -> world.after(300))).noneMatch(Effect.Evict.class::isInstance);
        assertThat(world.running("a")).hasSize(2);
    }

    @Test
    void replacementsForAWholeFailedGangGoTogether() {
        SimJob job = job("j", pods(2)).owner(Owner.CREATES_PODS_AT_ONCE);
        world.nodes(2, 1).add(job).settle();
        world.running("j").forEach(pod -> world.end(pod, "Failed"));
        world.createPod(job, job.tasks.getFirst(), 2);
        assertThat(world.settle().running("j")).isEmpty();

        world.createPod(job, job.tasks.getFirst(), 3);
        assertThat(world.settle().running("j")).hasSize(2);
    }

    @Test
    void aJobsLastPodRunsThoughTheOthersFailed() {
        world.nodes(2, 1).add(job("j", pods(3).min(2))).settle();
        world.running("j").forEach(pod -> world.end(pod, "Failed"));
        assertThat(world.staysQuiet().running("j")).hasSize(1);
    }

    @Test
    void aGangIsBoundOnlyOnceItsLastGateIsLifted() {
        SimTask gated = task("b", 1).spec(spec -> spec.addNewSchedulingGate("example.com/gate"));
        world.nodes(1, 4).add(job("j", task("a", 1), gated)).staysQuiet();
        assertThat(world.running("j")).isEmpty();
        assertThat(world.job("j").reason()).isEqualTo("SchedulingGated");
        assertThat(world.pod("j-b-0").reason).isNull();

        gated.spec(_ -> {});
        assertThat(world.publish(world.pod("j-b-0")).settle().running("j")).hasSize(2);
    }
}
