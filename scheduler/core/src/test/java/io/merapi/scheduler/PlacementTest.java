package io.merapi.scheduler;

import static io.merapi.scheduler.scenario.SimJob.job;
import static io.merapi.scheduler.scenario.SimNode.GPU;
import static io.merapi.scheduler.scenario.SimNode.node;
import static io.merapi.scheduler.scenario.SimQueue.queue;
import static io.merapi.scheduler.scenario.SimTask.pods;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.NodeSelectorTerm;
import io.fabric8.kubernetes.api.model.NodeSelectorTermBuilder;
import io.merapi.scheduler.scenario.SimJob.Owner;
import io.merapi.scheduler.scenario.SimNode;
import io.merapi.scheduler.scenario.SimTask;
import io.merapi.scheduler.scenario.World;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PlacementTest {
    private final World world = new World();

    @Test
    void binpackFillsOneNodeBeforeItOpensTheNext() {
        world.nodes(3, 4);
        IntStream.range(0, 6)
                .forEach(index ->
                        world.add(job("j" + index, pods(1).with("memory", 1))).settle());
        assertThat(world.promises().pods())
                .extracting(pod -> pod.node)
                .containsExactly("n0", "n0", "n0", "n0", "n1", "n1");
    }

    @Test
    void freedRoomGoesToUnlikeJobsInTheirOrderPastThoseThatDoNotFit() {
        world.add(node("n", 8).with("memory", 100))
                .add(job("full", pods(1).cpu(8)))
                .settle();
        List<Integer> cpus = List.of(5, 4, 2, 2, 1, 1);
        IntStream.range(0, cpus.size())
                .forEach(index ->
                        world.add(job("j" + index, pods(1).cpu(cpus.get(index)).with("memory", index + 1))));
        world.settle().finish("full").settle();
        assertThat(IntStream.range(0, cpus.size())
                        .filter(index -> !world.running("j" + index).isEmpty()))
                .containsExactly(0, 2, 4);

        world.finish("j0").settle();
        assertThat(IntStream.range(1, cpus.size())
                        .filter(index -> !world.running("j" + index).isEmpty()))
                .containsExactly(1, 2, 4, 5);
    }

    @Test
    void binpackPacksGpusBeforeCpu() {
        world.add(node("busy", 16).with(GPU, 4), node("begun", 16).with(GPU, 4))
                .foreignPod("busy", pods(1).cpu(14))
                .foreignPod("begun", pods(1).with(GPU, 1));
        assertThat(world.add(job("j", pods(1).with(GPU, 1))).settle().nodesOf("j"))
                .containsExactly("begun");
    }

    @Test
    void withoutBinpackNodeorderSpreads() {
        world.configure("{actions: allocate, tiers: [{plugins: [{name: nodeorder}]}]}")
                .nodes(3, 4);
        assertThat(world.add(job("j", pods(3))).settle().nodesOf("j")).containsExactlyInAnyOrder("n0", "n1", "n2");
    }

    @Test
    void otherSchedulersPodsTakeRoomUntilTheyEnd() {
        world.nodes(1, 4)
                .foreignPod("n0", pods(1).cpu(3))
                .add(job("j", pods(2)))
                .staysQuiet();
        assertThat(world.running("j")).isEmpty();
        assertThat(world.end(world.pod("foreign-0"), "Succeeded").settle().running("j"))
                .hasSize(2);
    }

    @Test
    void podsThatRequestNothingStillNeedAPodSlot() {
        world.add(node("n", 4).with("pods", 2))
                .add(job("j", pods(3).min(1).cpu(0)))
                .staysQuiet();
        assertThat(world.running("j")).hasSize(2);
        assertThat(world.pod("j-w-2").message).contains("waiting for free pods");
    }

    @Test
    void podsThatRequestNothingNeedTheBackfillAction() {
        world.configure("actions: enqueue, allocate")
                .nodes(1, 4)
                .add(job("j", pods(1).cpu(0)))
                .staysQuiet();
        assertThat(world.running("j")).isEmpty();
        assertThat(world.job("j").message()).contains("backfill");
    }

    @Test
    void taintsCordonsAndUnreadyNodesKeepPodsOff() {
        SimNode unready = node("unready", 1);
        unready.ready = false;
        world.add(node("tainted", 1).tainted("gpu"), node("cordoned", 1).cordoned(), unready);
        world.add(job("plain", pods(1)), job("tolerant", pods(3).min(1).tolerating("gpu")))
                .staysQuiet();
        assertThat(world.nodesOf("tolerant")).containsExactly("tainted");
        assertThat(world.job("plain").message())
                .isEqualTo(
                        "no node can take a pod of task \"w\": all nodes are cordoned, or are not ready, or have the untolerated taint gpu:NoSchedule");
    }

    @Test
    void aSoftTaintIsTheLastChoice() {
        SimNode shy = node("a", 2).tainted("spare");
        shy.taintEffect = "PreferNoSchedule";
        assertThat(world.add(shy, node("b", 8)).add(job("j", pods(1))).settle().nodesOf("j"))
                .containsExactly("b");
    }

    @ParameterizedTest
    @CsvSource({"In,8,b", "NotIn,8,a c", "Exists,,a b", "DoesNotExist,,c", "Gt,4,b", "Lt,8,a"})
    void requiredNodeAffinity(String operator, String value, String nodes) {
        world.add(node("a", 1).label("vram", "4"), node("b", 1).label("vram", "8"), node("c", 1));
        world.add(job(
                "j",
                requiring(new NodeSelectorTermBuilder()
                        .addNewMatchExpression()
                        .withKey("vram")
                        .withOperator(operator)
                        .withValues(value == null ? List.of() : List.of(value))
                        .endMatchExpression()
                        .build())));
        assertThat(world.settle().nodesOf("j")).containsExactlyInAnyOrder(nodes.split(" "));
    }

    @Test
    void anyOneTermWillDoAndAnEmptyOneMatchesNothing() {
        world.nodes(3, 1)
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
        assertThat(world.settle().nodesOf("j")).containsExactly("n1");
    }

    @Test
    void preferredNodeAffinityOutweighsPacking() {
        world.add(node("a", 4), node("b", 4).label("fast", "yes")).foreignPod("a", pods(1).cpu(3));
        world.add(job(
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
        assertThat(world.settle().nodesOf("j")).containsExactly("b");
    }

    @Test
    void aNewLabelWakesThePodThatSelectsIt() {
        world.nodes(3, 1).add(job("j", pods(1).selecting("zone", "east"))).staysQuiet();
        assertThat(world.add(world.node("n2").label("zone", "east")).settle().nodesOf("j"))
                .containsExactly("n2");
    }

    @Test
    void aQueueKeepsToItsNodeGroups() {
        world.add(node("c", 4).group("cpu"), node("g", 1).group("gpu"))
                .add(queue("q").on("gpu"))
                .add(job("j", pods(2).min(1)).in("q"));
        assertThat(world.staysQuiet().nodesOf("j")).containsExactly("g");
    }

    @ParameterizedTest
    @CsvSource({"{},0", "{strict: false},1", "{nodegroup.unrestrictedWithoutAffinity: true},2"})
    void whereAQueueWithoutAffinityRunsIsASetting(String arguments, int running) {
        world.configure("{actions: allocate, tiers: [{plugins: [{name: nodegroup, arguments: " + arguments + "}]}]}");
        assertThat(world.add(node("grouped", 1).group("x"), node("plain", 1))
                        .add(job("j", pods(2).min(1)))
                        .settle()
                        .running("j"))
                .hasSize(running);
    }

    @Test
    void aHeldSeatOnANodeThatGoesIsFoundElsewhere() {
        world.nodes(2, 2)
                .add(job("j", pods(2)).paused())
                .settle()
                .deleteNode("n0")
                .resume("j")
                .settle();
        assertThat(world.nodesOf("j")).containsExactly("n1", "n1");
    }

    @Test
    void anAbsurdRequestHarmsOnlyItself() {
        world.nodes(1, 4)
                .add(
                        job("absurd", pods(3).cpu(Long.MAX_VALUE / 3)).owner(Owner.CREATES_PODS_AT_ONCE),
                        job("large", pods(3).with("memory", 1L << 32)),
                        job("sane", pods(4)));
        assertThat(world.staysQuiet().running("sane")).hasSize(4);
        assertThat(world.job("absurd").message()).contains("too large to count");
        assertThat(world.job("large").reason()).isEqualTo("PodTooLarge");
    }

    private static SimTask requiring(NodeSelectorTerm... terms) {
        return pods(3).min(1)
                .spec(spec -> spec.withNewAffinity()
                        .withNewNodeAffinity()
                        .withNewRequiredDuringSchedulingIgnoredDuringExecution()
                        .withNodeSelectorTerms(terms)
                        .endRequiredDuringSchedulingIgnoredDuringExecution()
                        .endNodeAffinity()
                        .endAffinity());
    }
}
