package io.merapi.scheduler;

import static io.merapi.scheduler.scenario.SimJob.job;
import static io.merapi.scheduler.scenario.SimNode.node;
import static io.merapi.scheduler.scenario.SimTask.pods;
import static io.merapi.scheduler.scenario.SimTask.task;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.ObjectRef;
import io.merapi.api.placement.Constraints;
import io.merapi.scheduler.facts.Change;
import io.merapi.scheduler.facts.Hardware;
import io.merapi.scheduler.facts.PodNeeds;
import io.merapi.scheduler.plan.Effect;
import io.merapi.scheduler.scenario.Confs;
import io.merapi.scheduler.scenario.SimJob;
import io.merapi.scheduler.scenario.SimJob.Owner;
import io.merapi.scheduler.scenario.SimNode;
import io.merapi.scheduler.scenario.SimPod;
import io.merapi.scheduler.scenario.World;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The node named bad is the first choice among equals. */
class RejectingNodesTest {
    private final SimNode bad = node("bad", 4).rejecting("OutOfcpu");
    private final World world = new World().add(bad);

    private long bindsToBad(Runnable action) {
        return world.effectsOf(action).stream()
                .filter(effect ->
                        effect instanceof Effect.Bind bind && bind.node().startsWith("bad"))
                .count();
    }

    @ParameterizedTest
    @EnumSource(names = {"CONTROLLER", "CREATES_PODS_AT_ONCE"})
    void theReplacementGoesElsewhereAndSoDoesTheNextJobOfThatShape(Owner owner) {
        world.nodes(3, 4);

        List<Effect> effects =
                world.effectsOf(() -> world.add(job("j", pods(1)).owner(owner)).settle());

        assertThat(world.nodesOf("j")).singleElement().isNotEqualTo("bad");
        assertThat(effects)
                .filteredOn(Effect.WarnPod.class::isInstance)
                .singleElement()
                .asString()
                .contains("\"bad\" (OutOfcpu");
        assertThat(bindsToBad(() -> world.add(job("next", pods(6)).owner(owner)).after(5)))
                .isZero();
        assertThat(world.running("next")).hasSize(6);
    }

    @Test
    void aGangIsCompletedPastSeveralBadNodes() {
        world.add(
                        node("bad2", 4).rejecting("UnexpectedAdmissionError"),
                        node("bad3", 4).rejecting("NodeShutdown"))
                .nodes(3, 4);

        assertThat(bindsToBad(() -> world.add(job("j", pods(3).cpu(4))).after(600)))
                .isEqualTo(3);
        assertThat(world.nodesOf("j")).containsExactlyInAnyOrder("n0", "n1", "n2");
        assertThat(world.evicted()).isEmpty();
    }

    @Test
    void podsOfOtherShapesStillGoThere() {
        bad.rejects = pod -> pod.job.name.equals("j") ? "OutOfcpu" : null;

        world.add(job("j", pods(1)))
                .after(1)
                .add(job("larger", pods(1).cpu(2)), job("choosy", pods(1).selecting("kubernetes.io/hostname", "bad")))
                .after(1);

        assertThat(world.running("j")).isEmpty();
        assertThat(world.nodesOf("larger")).containsExactly("bad");
        assertThat(world.nodesOf("choosy")).containsExactly("bad");
    }

    @Test
    void theOnlyNodeIsTriedLessAndLessOftenAndTheReasonNamesIt() {
        SimJob job = job("j", pods(2));

        // At 0, 10, 30, 70, 150, 310 and 630 s, and then every 10 minutes.
        assertThat(bindsToBad(() -> world.add(job).after(1800))).isEqualTo(2 * 8);
        assertThat(job.reason()).isEqualTo("RejectedByNode");
        assertThat(job.message()).contains("node \"bad\" (OutOfcpu, rejection 8, until 2026-01-01T00:30:30Z)");
        assertThat(world.pod("j-w-0").reason).isEqualTo("Unschedulable");

        bad.rejects = _ -> null;
        assertThat(world.after(30).running("j")).hasSize(2);
    }

    @Test
    void aNodeThatHasLongBehavedStartsAfresh() {
        world.add(job("j", pods(1))).after(100).deleteJob("j").after(700);

        assertThat(world.add(job("k", pods(1))).after(1).job("k").message()).contains("rejection 1,");
    }

    @Test
    void aPodThatWaitsTakesRoomThatIsFreedElsewhere() {
        world.add(node("good", 1))
                .add(job("first", pods(1).selecting("kubernetes.io/hostname", "good")))
                .after(1);
        world.add(job("j", pods(1))).after(35);
        assertThat(world.job("j").reason()).isEqualTo("RejectedByNode");

        assertThat(world.finish("first").settle().nodesOf("j")).containsExactly("good");
    }

    @Test
    void aNewSchedulerGoesOnWithTheBackOffOfThatShapeAlone() {
        bad.rejects = pod -> pod.task.name.equals("w") ? "OutOfcpu" : null;
        world.add(job("j", pods(1), task("boss", 1).cpu(2).min(0).selecting("no", "such")))
                .after(80);

        assertThat(world.effectsOf(() -> world.restart().after(60))).isEmpty();
        assertThat(world.after(20).job("j").message()).contains("rejection 5,");
        assertThat(world.restart()
                        .add(job("other", task("x", 1).cpu(2)))
                        .after(1)
                        .running("other"))
                .hasSize(1);
    }

    @Test
    void aRejectedPodThatHasNoOwnerFailsAndStillKeepsOthersAway() {
        SimJob bare = job("bare", pods(1)).owner(Owner.CREATES_NO_PODS);
        world.nodes(1, 4).add(bare).createPod(bare, bare.tasks.getFirst(), 0);
        world.after(1);

        assertThat(bare.phase()).isEqualTo("Completed");
        assertThat(bindsToBad(() -> world.add(job("j", pods(2))).after(1))).isZero();
    }

    @Test
    void aRejectionThatThePodsSpecCausesKeepsNobodyAway() {
        bad.rejects = pod -> pod.job.name.equals("unsafe") ? "SysctlForbidden" : null;
        SimJob unsafe = job("unsafe", pods(1)).owner(Owner.CREATES_NO_PODS);
        world.add(unsafe).createPod(unsafe, unsafe.tasks.getFirst(), 0);

        assertThat(world.after(1).add(job("j", pods(1))).after(1).nodesOf("j")).containsExactly("bad");
    }

    @Test
    void aRejectedPodThatWasCreatedOnItsNodeKeepsNobodyAway() {
        bad.rejects = _ -> null;
        SimJob pinned = job("pinned", pods(1)).owner(Owner.CREATES_NO_PODS);
        SimPod pod = world.createPod(pinned, pinned.tasks.getFirst(), 0);
        pod.node = "bad";
        world.publish(pod).settle();

        world.set(new Change.PodRejected(
                        new ObjectRef("ns", pod.name, pod.uid),
                        "bad",
                        new PodNeeds(Map.of("cpu", 1000L), Constraints.NONE, Hardware.ANY, null),
                        "OutOfcpu",
                        new Change.PodTurnedAway(pod.uid)))
                .delete(pod);

        assertThat(world.add(job("j", pods(1))).after(1).nodesOf("j")).containsExactly("bad");
    }

    @Test
    void aPreemptorThatEveryNodeRejectsEvictsLessAndLessOften() {
        world.configure(Confs.EVICTING).deleteNode("bad").nodes(20, 2);
        for (int index = 0; index < 20; index++) {
            world.node("n" + index).rejects = pod -> pod.job.name.equals("urgent") ? "TopologyAffinityError" : null;
            world.add(job("low" + index, pods(1).cpu(2)));
        }

        world.after(1).add(job("urgent", pods(1).cpu(2)).priority("high")).after(1800);

        // Three at once, and then after 1, 3, 7 and 15 minutes.
        assertThat(world.evicted()).hasSize(7);
        assertThat(world.job("urgent").message()).contains("kubelets keep rejecting its pods");
        IntStream.range(0, 20).forEach(index -> world.node("n" + index).rejects = _ -> null);
        assertThat(world.after(61).running("urgent")).hasSize(1);
    }
}
