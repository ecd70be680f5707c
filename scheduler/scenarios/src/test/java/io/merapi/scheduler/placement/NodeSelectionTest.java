package io.merapi.scheduler.placement;

import static io.merapi.scheduler.fixture.JobWrapper.job;
import static io.merapi.scheduler.fixture.NodeWrapper.GPU;
import static io.merapi.scheduler.fixture.NodeWrapper.node;
import static io.merapi.scheduler.fixture.QueueWrapper.queue;
import static io.merapi.scheduler.fixture.TaskWrapper.pods;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.NodeSelectorTerm;
import io.fabric8.kubernetes.api.model.NodeSelectorTermBuilder;
import io.merapi.scheduler.fixture.JobWrapper.PodOwner;
import io.merapi.scheduler.fixture.NodeWrapper;
import io.merapi.scheduler.fixture.SchedulerFixture;
import io.merapi.scheduler.fixture.TaskWrapper;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Filtering and scoring of nodes: resources, taints, node affinity, node groups and bin packing. */
class NodeSelectionTest {
    private final SchedulerFixture cluster = new SchedulerFixture();

    @Test
    void binpackFillsOneNodeBeforeItOpensTheNext() {
        cluster.addNodes(3, 4);
        IntStream.range(0, 6)
                .forEach(index ->
                        cluster.add(job("j" + index, pods(1).with("memory", 1))).runUntilIdle());
        assertThat(cluster.invariants().pods())
                .extracting(pod -> pod.node)
                .containsExactly("n0", "n0", "n0", "n0", "n1", "n1");
    }

    @Test
    void freedCapacityGoesToUnlikeJobsInTheirOrderPastThoseThatDoNotFit() {
        cluster.add(node("n", 8).with("memory", 100))
                .add(job("full", pods(1).cpu(8)))
                .runUntilIdle();
        List<Integer> cpus = List.of(5, 4, 2, 2, 1, 1);
        IntStream.range(0, cpus.size())
                .forEach(index -> cluster.add(
                        job("j" + index, pods(1).cpu(cpus.get(index)).with("memory", index + 1))));
        cluster.runUntilIdle().completePods("full").runUntilIdle();
        assertThat(IntStream.range(0, cpus.size())
                        .filter(index -> !cluster.runningPods("j" + index).isEmpty()))
                .containsExactly(0, 2, 4);

        cluster.completePods("j0").runUntilIdle();
        assertThat(IntStream.range(1, cpus.size())
                        .filter(index -> !cluster.runningPods("j" + index).isEmpty()))
                .containsExactly(1, 2, 4, 5);
    }

    @Test
    void binpackPacksGpusBeforeCpu() {
        cluster.add(node("busy", 16).with(GPU, 4), node("begun", 16).with(GPU, 4))
                .addOtherSchedulersPod("busy", pods(1).cpu(14))
                .addOtherSchedulersPod("begun", pods(1).with(GPU, 1));
        assertThat(cluster.add(job("j", pods(1).with(GPU, 1))).runUntilIdle().nodesOf("j"))
                .containsExactly("begun");
    }

    @Test
    void withoutBinpackNodeorderSpreads() {
        cluster.configure("{actions: allocate, tiers: [{plugins: [{name: nodeorder}]}]}")
                .addNodes(3, 4);
        assertThat(cluster.add(job("j", pods(3))).runUntilIdle().nodesOf("j"))
                .containsExactlyInAnyOrder("n0", "n1", "n2");
    }

    @Test
    void otherSchedulersPodsTakeCapacityUntilTheyEnd() {
        cluster.addNodes(1, 4)
                .addOtherSchedulersPod("n0", pods(1).cpu(3))
                .add(job("j", pods(2)))
                .assertSteadyState();
        assertThat(cluster.runningPods("j")).isEmpty();
        assertThat(cluster.setPhase(cluster.pod("other-schedulers-0"), "Succeeded")
                        .runUntilIdle()
                        .runningPods("j"))
                .hasSize(2);
    }

    @Test
    void podsThatRequestNothingStillNeedAPodSlot() {
        cluster.add(node("n", 4).with("pods", 2))
                .add(job("j", pods(3).minAvailable(1).cpu(0)))
                .assertSteadyState();
        assertThat(cluster.runningPods("j")).hasSize(2);
        assertThat(cluster.pod("j-w-2").message()).contains("waiting for free pods");
    }

    @Test
    void podsThatRequestNothingNeedTheBackfillAction() {
        cluster.configure("actions: enqueue, allocate")
                .addNodes(1, 4)
                .add(job("j", pods(1).cpu(0)))
                .assertSteadyState();
        assertThat(cluster.runningPods("j")).isEmpty();
        assertThat(cluster.job("j").message()).contains("backfill");
    }

    @Test
    void taintsCordonsAndUnreadyNodesKeepPodsOff() {
        NodeWrapper unready = node("unready", 1);
        unready.ready = false;
        cluster.add(node("tainted", 1).tainted("gpu"), node("cordoned", 1).cordoned(), unready);
        cluster.add(
                        job("plain", pods(1)),
                        job("tolerant", pods(3).minAvailable(1).tolerating("gpu")))
                .assertSteadyState();
        assertThat(cluster.nodesOf("tolerant")).containsExactly("tainted");
        assertThat(cluster.job("plain").message())
                .isEqualTo(
                        "no node can take a pod of task \"w\": all nodes are cordoned, or are not ready, or have the untolerated taint gpu:NoSchedule");
    }

    @Test
    void aSoftTaintIsTheLastChoice() {
        NodeWrapper softTainted = node("a", 2).tainted("spare");
        softTainted.taintEffect = "PreferNoSchedule";
        assertThat(cluster.add(softTainted, node("b", 8))
                        .add(job("j", pods(1)))
                        .runUntilIdle()
                        .nodesOf("j"))
                .containsExactly("b");
    }

    @ParameterizedTest
    @CsvSource({"In,8,b", "NotIn,8,a c", "Exists,,a b", "DoesNotExist,,c", "Gt,4,b", "Lt,8,a"})
    void requiredNodeAffinity(String operator, String value, String nodes) {
        cluster.add(node("a", 1).label("vram", "4"), node("b", 1).label("vram", "8"), node("c", 1));
        cluster.add(job(
                "j",
                requiring(new NodeSelectorTermBuilder()
                        .addNewMatchExpression()
                        .withKey("vram")
                        .withOperator(operator)
                        .withValues(value == null ? List.of() : List.of(value))
                        .endMatchExpression()
                        .build())));
        assertThat(cluster.runUntilIdle().nodesOf("j")).containsExactlyInAnyOrder(nodes.split(" "));
    }

    @Test
    void anyOneTermWillDoAndAnEmptyOneMatchesNothing() {
        cluster.addNodes(3, 1)
                .add(job(
                        "j",
                        requiring(
                                new NodeSelectorTerm(),
                                new NodeSelectorTermBuilder()
                                        .addNewMatchField()
                                        .withKey("metadata.name")
                                        .withOperator("In")
                                        .withValues("n1")
                                        .endMatchField()
                                        .build())));
        assertThat(cluster.runUntilIdle().nodesOf("j")).containsExactly("n1");
    }

    @Test
    void preferredNodeAffinityOutweighsPacking() {
        cluster.add(node("a", 4), node("b", 4).label("fast", "yes")).addOtherSchedulersPod("a", pods(1).cpu(3));
        cluster.add(job(
                "j",
                pods(1).spec(spec -> spec.withNewAffinity()
                        .withNewNodeAffinity()
                        .addNewPreferredDuringSchedulingIgnoredDuringExecution()
                        .withWeight(1)
                        .withNewPreference()
                        .addNewMatchExpression()
                        .withKey("fast")
                        .withOperator("Exists")
                        .endMatchExpression()
                        .endPreference()
                        .endPreferredDuringSchedulingIgnoredDuringExecution()
                        .endNodeAffinity()
                        .endAffinity())));
        assertThat(cluster.runUntilIdle().nodesOf("j")).containsExactly("b");
    }

    @Test
    void aNewLabelRequeuesThePodThatSelectsIt() {
        cluster.addNodes(3, 1)
                .add(job("j", pods(1).nodeSelector("zone", "east")))
                .assertSteadyState();
        assertThat(cluster.add(cluster.node("n2").label("zone", "east"))
                        .runUntilIdle()
                        .nodesOf("j"))
                .containsExactly("n2");
    }

    @Test
    void aQueueKeepsToItsNodeGroups() {
        cluster.add(node("c", 4).nodeGroup("cpu"), node("g", 1).nodeGroup("gpu"))
                .add(queue("q").onNodeGroups("gpu"))
                .add(job("j", pods(2).minAvailable(1)).inQueue("q"));
        assertThat(cluster.assertSteadyState().nodesOf("j")).containsExactly("g");
    }

    @ParameterizedTest
    @CsvSource({"{},0", "{strict: false},1", "{nodegroup.unrestrictedWithoutAffinity: true},2"})
    void whereAQueueWithoutAffinityRunsIsASetting(String arguments, int running) {
        cluster.configure("{actions: allocate, tiers: [{plugins: [{name: nodegroup, arguments: " + arguments + "}]}]}");
        assertThat(cluster.add(node("grouped", 1).nodeGroup("x"), node("plain", 1))
                        .add(job("j", pods(2).minAvailable(1)))
                        .runUntilIdle()
                        .runningPods("j"))
                .hasSize(running);
    }

    @Test
    void aHeldAssignmentOnANodeThatGoesIsFoundElsewhere() {
        cluster.addNodes(2, 2)
                .add(job("j", pods(2)).podCreationPaused())
                .runUntilIdle()
                .deleteNode("n0")
                .resumePodCreation("j")
                .runUntilIdle();
        assertThat(cluster.nodesOf("j")).containsExactly("n1", "n1");
    }

    @Test
    void anAbsurdRequestHarmsOnlyItself() {
        cluster.addNodes(1, 4)
                .add(
                        job("absurd", pods(3).cpu(Long.MAX_VALUE / 3)).owner(PodOwner.CREATES_PODS_AT_ONCE),
                        job("large", pods(3).with("memory", 1L << 32)),
                        job("sane", pods(4)));
        assertThat(cluster.assertSteadyState().runningPods("sane")).hasSize(4);
        assertThat(cluster.job("absurd").message()).contains("too large to count");
        assertThat(cluster.job("large").reason()).isEqualTo("PodTooLarge");
    }

    private static TaskWrapper requiring(NodeSelectorTerm... terms) {
        return pods(3).minAvailable(1)
                .spec(spec -> spec.withNewAffinity()
                        .withNewNodeAffinity()
                        .withNewRequiredDuringSchedulingIgnoredDuringExecution()
                        .withNodeSelectorTerms(terms)
                        .endRequiredDuringSchedulingIgnoredDuringExecution()
                        .endNodeAffinity()
                        .endAffinity());
    }
}
