package io.merapi.scheduler;

import static io.merapi.scheduler.scenario.Rules.apart;
import static io.merapi.scheduler.scenario.Rules.listening;
import static io.merapi.scheduler.scenario.Rules.near;
import static io.merapi.scheduler.scenario.Rules.preferred;
import static io.merapi.scheduler.scenario.Rules.spread;
import static io.merapi.scheduler.scenario.SimJob.job;
import static io.merapi.scheduler.scenario.SimNode.node;
import static io.merapi.scheduler.scenario.SimQueue.queue;
import static io.merapi.scheduler.scenario.SimTask.pods;
import static io.merapi.scheduler.scenario.SimTask.task;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.scheduler.facts.Change;
import io.merapi.scheduler.scenario.SimJob.Owner;
import io.merapi.scheduler.scenario.SimNode;
import io.merapi.scheduler.scenario.World;
import java.util.Map;
import org.junit.jupiter.api.Test;

class PodRulesTest {
    private static final String HOST = "kubernetes.io/hostname";

    private final World world = new World()
            .add(
                    node("a0", 4).label("zone", "a"),
                    node("b0", 4).label("zone", "b"),
                    node("b1", 4).label("zone", "b"));

    @Test
    void aHostPortIsUsedOnceOnEachNode() {
        world.add(job("j", listening(pods(3))))
                .settle()
                .add(job("more", listening(pods(1))))
                .staysQuiet();
        assertThat(world.nodesOf("j")).containsExactlyInAnyOrder("a0", "b0", "b1");
        assertThat(world.job("more").message())
                .isEqualTo("the nodes with room for a pod of task \"w\" have host port 80/TCP in use");
        assertThat(world.pod("more-w-0").reason).isEqualTo("Unschedulable");
        world.finish("j").settle();
        assertThat(world.running("more")).hasSize(1);
    }

    @Test
    void aGangThatItsOwnRulesDoNotLetFitWaitsWholeAndHoldsNoQuota() {
        world.add(queue("q").capability("cpu", 4))
                .add(job("j", pods(3).label("app", "j").having(apart("j", "zone")))
                        .in("q"))
                .after(1);
        world.add(job("next", pods(1)).in("q").owner(Owner.CREATES_NO_PODS).minResources(Map.of("cpu", 4L)))
                .staysQuiet();
        assertThat(world.running("j")).isEmpty();
        assertThat(world.job("j").reason()).isEqualTo("PlacementRules");
        assertThat(world.job("next").phase()).isEqualTo("Inqueue");
    }

    @Test
    void anotherPodsAntiAffinityKeepsAPlainPodAway() {
        world.foreignPod("b0", pods(1).having(apart("j", "zone")))
                .add(job("j", pods(2).label("app", "j")))
                .staysQuiet();
        assertThat(world.nodesOf("j")).containsExactly("a0", "a0");
    }

    @Test
    void aPodWaitsForThePodThatItWantsToBeNear() {
        world.add(job("j", pods(1).having(near("db", HOST)))).after(1);
        assertThat(world.job("j").message())
                .contains("share no kubernetes.io/hostname with a pod that its affinity (app=db) asks for");
        world.foreignPod("b1", pods(1).label("app", "db")).staysQuiet();
        assertThat(world.nodesOf("j")).containsExactly("b1");
    }

    @Test
    void podsThatWantEachOtherFindTheZoneThatHoldsThemAll() {
        world.add(
                node("a0", 40).label("zone", "a"),
                node("b0", 40).label("zone", "b"),
                node("b1", 40).label("zone", "b"));
        world.add(job("j", pods(60).label("app", "j").having(near("j", "zone"))))
                .staysQuiet();
        assertThat(world.nodesOf("j")).hasSize(60).doesNotContain("a0");
    }

    @Test
    void workersFollowTheirMasterThoughTheyComeFirstInTheOrder() {
        world.foreignPod("a0", pods(1).cpu(2))
                .add(job(
                        "j",
                        task("a", 3).having(near("master", HOST)),
                        task("z", 1).label("app", "master")))
                .staysQuiet();
        assertThat(world.nodesOf("j")).hasSize(4).containsOnly("b0");
    }

    @Test
    void spreadCountsThePodsOfTheGangBeingPlaced() {
        world.add(job("j", pods(6).label("app", "j").having(spread("j", "zone", "DoNotSchedule"))))
                .staysQuiet();
        assertThat(world.nodesOf("j")).filteredOn("a0"::equals).hasSize(3);
    }

    @Test
    void softRulesOutweighBinpack() {
        world.foreignPod("a0", pods(1).cpu(2)).foreignPod("b1", pods(1).cpu(0).label("app", "db"));
        world.add(job("near", pods(1).having(preferred("podAffinity", "db")))).settle();
        assertThat(world.nodesOf("near")).containsExactly("b1");
        world.add(job("apart", pods(3).label("app", "x").having(preferred("podAntiAffinity", "x"))))
                .settle();
        assertThat(world.nodesOf("apart")).doesNotHaveDuplicates();
        world.add(job("spread", pods(3).label("app", "y").having(spread("y", HOST, "ScheduleAnyway"))))
                .settle();
        assertThat(world.nodesOf("spread")).hasSize(3).doesNotHaveDuplicates();
    }

    @Test
    void aNodeThatHasTheImageIsPreferredBeforeThePodsExist() {
        SimNode warm = world.node("b1");
        warm.images.put("big:latest", 3L << 30);
        world.add(warm)
                .add(job(
                        "j",
                        pods(1).spec(spec ->
                                spec.editFirstContainer().withImage("big").endContainer())))
                .settle();
        assertThat(world.nodesOf("j")).containsExactly("b1");
    }

    @Test
    void aRuleThatIsSwitchedOffIsNotApplied() {
        world.configure(
                "{actions: allocate, tiers: [{plugins: [{name: gang}, {name: predicates, arguments: {predicate.NodePortsEnable: false}}]}]}");
        world.add(job("j", listening(pods(4)))).settle();
        assertThat(world.running("j")).hasSize(4);
    }

    @Test
    void aPodThatStartsToLeaveNoLongerCountsInTheSkew() {
        world.foreignPod("b0", pods(1).cpu(4))
                .foreignPod("b1", pods(1).cpu(4))
                .foreignPod("a0", pods(1).label("app", "j"));
        world.add(job("j", pods(1).label("app", "j").having(spread("j", "zone", "DoNotSchedule"))))
                .after(15);
        assertThat(world.running("j")).isEmpty();

        assertThat(world.terminate(world.pod("foreign-2")).settle().nodesOf("j"))
                .containsExactly("a0");
    }

    @Test
    void aNamespaceThatIsRelabelledWakesAPodThatSelectsIt() {
        world.foreignPod("b1", pods(1).label("app", "db"));
        world.add(job(
                        "j",
                        pods(1).having(near("db", HOST)
                                .replace(
                                        "'topologyKey'",
                                        "'namespaceSelector': {'matchLabels': {'team': 'x'}}, 'topologyKey'"))))
                .after(15);
        assertThat(world.running("j")).isEmpty();

        assertThat(world.set(new Change.NamespaceLabelled("ns", Map.of("team", "x")))
                        .settle()
                        .nodesOf("j"))
                .containsExactly("b1");
    }
}
