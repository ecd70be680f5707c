package io.merapi.scheduler.binding;

import static io.merapi.scheduler.fixture.JobWrapper.job;
import static io.merapi.scheduler.fixture.NodeWrapper.node;
import static io.merapi.scheduler.fixture.TaskWrapper.pods;
import static io.merapi.scheduler.fixture.TaskWrapper.task;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.ObjectRef;
import io.merapi.api.placement.HardwareRequirement;
import io.merapi.api.placement.NodeConstraints;
import io.merapi.scheduler.cards.CardRequest;
import io.merapi.scheduler.facts.Change;
import io.merapi.scheduler.facts.pod.PodNodeRequirements;
import io.merapi.scheduler.fixture.JobWrapper;
import io.merapi.scheduler.fixture.JobWrapper.PodOwner;
import io.merapi.scheduler.fixture.NodeWrapper;
import io.merapi.scheduler.fixture.PodWrapper;
import io.merapi.scheduler.fixture.SchedulerConfigs;
import io.merapi.scheduler.fixture.SchedulerFixture;
import io.merapi.scheduler.plan.Effect;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The backoff from nodes whose kubelets reject pods. Ties go to the first node by name, which is "bad". */
class KubeletRejectionTest {
    private final NodeWrapper bad = node("bad", 4).rejecting("OutOfcpu");
    private final SchedulerFixture cluster = new SchedulerFixture().add(bad);

    private long bindsToBad(Runnable action) {
        return cluster.effectsOf(action).stream()
                .filter(effect ->
                        effect instanceof Effect.Bind bind && bind.node().startsWith("bad"))
                .count();
    }

    @ParameterizedTest
    @EnumSource(names = {"CONTROLLER", "CREATES_PODS_AT_ONCE"})
    void theReplacementGoesElsewhereAndSoDoesTheNextJobOfThatShape(PodOwner podOwner) {
        cluster.addNodes(3, 4);

        List<Effect> effects = cluster.effectsOf(
                () -> cluster.add(job("j", pods(1)).owner(podOwner)).runUntilIdle());

        assertThat(cluster.nodesOf("j")).singleElement().isNotEqualTo("bad");
        assertThat(effects)
                .filteredOn(Effect.RecordPodWarning.class::isInstance)
                .singleElement()
                .asString()
                .contains("\"bad\" (OutOfcpu");
        assertThat(bindsToBad(
                        () -> cluster.add(job("next", pods(6)).owner(podOwner)).advanceSeconds(5)))
                .isZero();
        assertThat(cluster.runningPods("next")).hasSize(6);
    }

    @Test
    void aGangIsCompletedPastSeveralBadNodes() {
        cluster.add(
                        node("bad2", 4).rejecting("UnexpectedAdmissionError"),
                        node("bad3", 4).rejecting("NodeShutdown"))
                .addNodes(3, 4);

        assertThat(bindsToBad(() -> cluster.add(job("j", pods(3).cpu(4))).advanceSeconds(600)))
                .isEqualTo(3);
        assertThat(cluster.nodesOf("j")).containsExactlyInAnyOrder("n0", "n1", "n2");
        assertThat(cluster.evictedPods()).isEmpty();
    }

    @Test
    void podsOfOtherShapesStillGoThere() {
        bad.rejects = pod -> pod.job.name.equals("j") ? "OutOfcpu" : null;

        cluster.add(job("j", pods(1)))
                .advanceSeconds(1)
                .add(
                        job("larger", pods(1).cpu(2)),
                        job("choosy", pods(1).nodeSelector("kubernetes.io/hostname", "bad")))
                .advanceSeconds(1);

        assertThat(cluster.runningPods("j")).isEmpty();
        assertThat(cluster.nodesOf("larger")).containsExactly("bad");
        assertThat(cluster.nodesOf("choosy")).containsExactly("bad");
    }

    @Test
    void theOnlyNodeIsTriedLessAndLessOftenAndTheReasonNamesIt() {
        JobWrapper job = job("j", pods(2));

        // Both pods are bound at 0, 10, 30, 70, 150, 310 and 630 s, and then every 10 minutes.
        assertThat(bindsToBad(() -> cluster.add(job).advanceSeconds(1800))).isEqualTo(2 * 8);
        assertThat(job.reason()).isEqualTo("RejectedByNode");
        assertThat(job.message()).contains("node \"bad\" (OutOfcpu, rejection 8, until 2026-01-01T00:30:30Z)");
        assertThat(cluster.pod("j-w-0").reason()).isEqualTo("Unschedulable");

        bad.rejects = _ -> null;
        assertThat(cluster.advanceSeconds(30).runningPods("j")).hasSize(2);
    }

    @Test
    void aNodesRejectionCountIsResetAfterALongTimeWithoutOne() {
        cluster.add(job("j", pods(1))).advanceSeconds(100).deleteJob("j").advanceSeconds(700);

        assertThat(cluster.add(job("k", pods(1))).advanceSeconds(1).job("k").message())
                .contains("rejection 1,");
    }

    @Test
    void aPodThatWaitsTakesCapacityThatIsFreedElsewhere() {
        cluster.add(node("good", 1))
                .add(job("first", pods(1).nodeSelector("kubernetes.io/hostname", "good")))
                .advanceSeconds(1);
        cluster.add(job("j", pods(1))).advanceSeconds(35);
        assertThat(cluster.job("j").reason()).isEqualTo("RejectedByNode");

        assertThat(cluster.completePods("first").runUntilIdle().nodesOf("j")).containsExactly("good");
    }

    @Test
    void aNewSchedulerGoesOnWithTheBackOffOfThatShapeAlone() {
        bad.rejects = pod -> pod.task.name.equals("w") ? "OutOfcpu" : null;
        cluster.add(job("j", pods(1), task("boss", 1).cpu(2).minAvailable(0).nodeSelector("no", "such")))
                .advanceSeconds(80);

        assertThat(cluster.effectsOf(() -> cluster.restartScheduler().advanceSeconds(60)))
                .isEmpty();
        assertThat(cluster.advanceSeconds(20).job("j").message()).contains("rejection 5,");
        assertThat(cluster.restartScheduler()
                        .add(job("other", task("x", 1).cpu(2)))
                        .advanceSeconds(1)
                        .runningPods("other"))
                .hasSize(1);
    }

    @Test
    void aRejectedPodThatHasNoOwnerFailsAndStillKeepsOthersAway() {
        JobWrapper bare = job("bare", pods(1)).owner(PodOwner.CREATES_NO_PODS);
        cluster.addNodes(1, 4).add(bare).createPod(bare, bare.tasks.getFirst(), 0);
        cluster.advanceSeconds(1);

        assertThat(bare.phase()).isEqualTo("Completed");
        assertThat(bindsToBad(() -> cluster.add(job("j", pods(2))).advanceSeconds(1)))
                .isZero();
    }

    @Test
    void aRejectionThatThePodsSpecCausesKeepsNobodyAway() {
        bad.rejects = pod -> pod.job.name.equals("unsafe") ? "SysctlForbidden" : null;
        JobWrapper unsafe = job("unsafe", pods(1)).owner(PodOwner.CREATES_NO_PODS);
        cluster.add(unsafe).createPod(unsafe, unsafe.tasks.getFirst(), 0);

        assertThat(cluster.advanceSeconds(1)
                        .add(job("j", pods(1)))
                        .advanceSeconds(1)
                        .nodesOf("j"))
                .containsExactly("bad");
    }

    @Test
    void aRejectedPodThatWasCreatedOnItsNodeKeepsNobodyAway() {
        bad.rejects = _ -> null;
        JobWrapper pinned = job("pinned", pods(1)).owner(PodOwner.CREATES_NO_PODS);
        PodWrapper pod = cluster.createPod(pinned, pinned.tasks.getFirst(), 0);
        pod.node = "bad";
        cluster.update(pod).runUntilIdle();

        cluster.submit(new Change.PodRejectedByKubelet(
                        new ObjectRef("ns", pod.name, pod.uid),
                        "bad",
                        new PodNodeRequirements(
                                Map.of("cpu", 1000L),
                                NodeConstraints.NONE,
                                HardwareRequirement.ANY,
                                CardRequest.NONE,
                                false,
                                null),
                        "OutOfcpu",
                        new Change.PodAwaitingReplacement(pod.uid)))
                .delete(pod);

        assertThat(cluster.add(job("j", pods(1))).advanceSeconds(1).nodesOf("j"))
                .containsExactly("bad");
    }

    @Test
    void aPreemptorThatEveryNodeRejectsEvictsLessAndLessOften() {
        cluster.configure(SchedulerConfigs.WITH_PREEMPTION).deleteNode("bad").addNodes(20, 2);
        for (int index = 0; index < 20; index++) {
            cluster.node("n" + index).rejects = pod -> pod.job.name.equals("urgent") ? "TopologyAffinityError" : null;
            cluster.add(job("low" + index, pods(1).cpu(2)));
        }

        cluster.advanceSeconds(1)
                .add(job("urgent", pods(1).cpu(2)).priority("high"))
                .advanceSeconds(1800);

        // Three victims are evicted at once, and then one after 1, 3, 7 and 15 minutes.
        assertThat(cluster.evictedPods()).hasSize(7);
        assertThat(cluster.job("urgent").message()).contains("kubelets keep rejecting its pods");
        IntStream.range(0, 20).forEach(index -> cluster.node("n" + index).rejects = _ -> null);
        assertThat(cluster.advanceSeconds(61).runningPods("urgent")).hasSize(1);
    }
}
