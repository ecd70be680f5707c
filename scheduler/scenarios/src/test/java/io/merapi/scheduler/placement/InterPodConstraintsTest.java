package io.merapi.scheduler.placement;

import static io.merapi.scheduler.fixture.JobWrapper.job;
import static io.merapi.scheduler.fixture.NodeWrapper.node;
import static io.merapi.scheduler.fixture.PodConstraintSpecs.podAffinity;
import static io.merapi.scheduler.fixture.PodConstraintSpecs.podAntiAffinity;
import static io.merapi.scheduler.fixture.PodConstraintSpecs.preferred;
import static io.merapi.scheduler.fixture.PodConstraintSpecs.topologySpread;
import static io.merapi.scheduler.fixture.PodConstraintSpecs.withHostPort;
import static io.merapi.scheduler.fixture.QueueWrapper.queue;
import static io.merapi.scheduler.fixture.TaskWrapper.pods;
import static io.merapi.scheduler.fixture.TaskWrapper.task;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Namespace;
import io.merapi.scheduler.fixture.JobWrapper.PodOwner;
import io.merapi.scheduler.fixture.NodeWrapper;
import io.merapi.scheduler.fixture.SchedulerFixture;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Constraints that depend on other pods: host ports, pod affinity and anti-affinity, and topology spread. */
class InterPodConstraintsTest {
    private static final String HOST = "kubernetes.io/hostname";

    private final SchedulerFixture cluster = new SchedulerFixture()
            .add(
                    node("a0", 4).label("zone", "a"),
                    node("b0", 4).label("zone", "b"),
                    node("b1", 4).label("zone", "b"));

    @Test
    void aHostPortIsUsedOnceOnEachNode() {
        cluster.add(job("j", withHostPort(pods(3))))
                .runUntilIdle()
                .add(job("more", withHostPort(pods(1))))
                .assertSteadyState();
        assertThat(cluster.nodesOf("j")).containsExactlyInAnyOrder("a0", "b0", "b1");
        assertThat(cluster.job("more").message())
                .isEqualTo("the nodes with room for a pod of task \"w\" have host port 80/TCP in use");
        assertThat(cluster.pod("more-w-0").reason()).isEqualTo("Unschedulable");
        cluster.completePods("j").runUntilIdle();
        assertThat(cluster.runningPods("more")).hasSize(1);
    }

    @Test
    void aGangThatItsOwnConstraintsDoNotLetFitWaitsWholeAndHoldsNoMinResources() {
        cluster.add(queue("q").capability("cpu", 4))
                .add(job("j", pods(3).label("app", "j").withPodSpec(podAntiAffinity("j", "zone")))
                        .inQueue("q"))
                .advanceSeconds(1);
        cluster.add(job("next", pods(1))
                        .inQueue("q")
                        .owner(PodOwner.CREATES_NO_PODS)
                        .minResources(Map.of("cpu", 4L)))
                .assertSteadyState();
        assertThat(cluster.runningPods("j")).isEmpty();
        assertThat(cluster.job("j").reason()).isEqualTo("PlacementRules");
        assertThat(cluster.job("next").phase()).isEqualTo("Inqueue");
    }

    @Test
    void anotherPodsAntiAffinityKeepsAPlainPodAway() {
        cluster.addOtherSchedulersPod("b0", pods(1).withPodSpec(podAntiAffinity("j", "zone")))
                .add(job("j", pods(2).label("app", "j")))
                .assertSteadyState();
        assertThat(cluster.nodesOf("j")).containsExactly("a0", "a0");
    }

    @Test
    void aPodWaitsForThePodThatItWantsToBeNear() {
        cluster.add(job("j", pods(1).withPodSpec(podAffinity("db", HOST)))).advanceSeconds(1);
        assertThat(cluster.job("j").message())
                .contains("share no kubernetes.io/hostname with a pod that its affinity (app=db) asks for");
        cluster.addOtherSchedulersPod("b1", pods(1).label("app", "db")).assertSteadyState();
        assertThat(cluster.nodesOf("j")).containsExactly("b1");
    }

    @Test
    void podsThatWantEachOtherFindTheZoneThatHoldsThemAll() {
        cluster.add(
                node("a0", 40).label("zone", "a"),
                node("b0", 40).label("zone", "b"),
                node("b1", 40).label("zone", "b"));
        cluster.add(job("j", pods(60).label("app", "j").withPodSpec(podAffinity("j", "zone"))))
                .assertSteadyState();
        assertThat(cluster.nodesOf("j")).hasSize(60).doesNotContain("a0");
    }

    @Test
    void workersFollowTheirMasterThoughTheyComeFirstInTheOrder() {
        cluster.addOtherSchedulersPod("a0", pods(1).cpu(2))
                .add(job(
                        "j",
                        task("a", 3).withPodSpec(podAffinity("master", HOST)),
                        task("z", 1).label("app", "master")))
                .assertSteadyState();
        assertThat(cluster.nodesOf("j")).hasSize(4).containsOnly("b0");
    }

    @Test
    void spreadCountsThePodsOfTheGangBeingPlaced() {
        cluster.add(job("j", pods(6).label("app", "j").withPodSpec(topologySpread("j", "zone", "DoNotSchedule"))))
                .assertSteadyState();
        assertThat(cluster.nodesOf("j")).filteredOn("a0"::equals).hasSize(3);
    }

    @Test
    void softRulesOutweighBinpack() {
        cluster.addOtherSchedulersPod("a0", pods(1).cpu(2))
                .addOtherSchedulersPod("b1", pods(1).cpu(0).label("app", "db"));
        cluster.add(job("near", pods(1).withPodSpec(preferred("podAffinity", "db"))))
                .runUntilIdle();
        assertThat(cluster.nodesOf("near")).containsExactly("b1");
        cluster.add(job("apart", pods(3).label("app", "x").withPodSpec(preferred("podAntiAffinity", "x"))))
                .runUntilIdle();
        assertThat(cluster.nodesOf("apart")).doesNotHaveDuplicates();
        cluster.add(job("spread", pods(3).label("app", "y").withPodSpec(topologySpread("y", HOST, "ScheduleAnyway"))))
                .runUntilIdle();
        assertThat(cluster.nodesOf("spread")).hasSize(3).doesNotHaveDuplicates();
    }

    @Test
    void aNodeThatHasTheImageIsPreferredBeforeThePodsExist() {
        NodeWrapper warm = cluster.node("b1");
        warm.images.put("big:latest", 3L << 30);
        cluster.add(warm)
                .add(job(
                        "j",
                        pods(1).spec(spec ->
                                spec.editFirstContainer().withImage("big").endContainer())))
                .runUntilIdle();
        assertThat(cluster.nodesOf("j")).containsExactly("b1");
    }

    @Test
    void aRuleThatIsSwitchedOffIsNotApplied() {
        cluster.configure(
                "{actions: allocate, tiers: [{plugins: [{name: gang}, {name: predicates, arguments: {predicate.NodePortsEnable: false}}]}]}");
        cluster.add(job("j", withHostPort(pods(4)))).runUntilIdle();
        assertThat(cluster.runningPods("j")).hasSize(4);
    }

    @Test
    void aPodThatStartsToLeaveNoLongerCountsInTheSkew() {
        cluster.addOtherSchedulersPod("b0", pods(1).cpu(4))
                .addOtherSchedulersPod("b1", pods(1).cpu(4))
                .addOtherSchedulersPod("a0", pods(1).label("app", "j"));
        cluster.add(job("j", pods(1).label("app", "j").withPodSpec(topologySpread("j", "zone", "DoNotSchedule"))))
                .advanceSeconds(15);
        assertThat(cluster.runningPods("j")).isEmpty();

        assertThat(cluster.terminate(cluster.pod("other-schedulers-2"))
                        .runUntilIdle()
                        .nodesOf("j"))
                .containsExactly("a0");
    }

    @Test
    void aNamespaceThatIsRelabelledRequeuesAPodThatSelectsIt() {
        cluster.addOtherSchedulersPod("b1", pods(1).label("app", "db"));
        cluster.add(job(
                        "j",
                        pods(1).withPodSpec(podAffinity("db", HOST)
                                .replace(
                                        "'topologyKey'",
                                        "'namespaceSelector': {'matchLabels': {'team': 'x'}}, 'topologyKey'"))))
                .advanceSeconds(15);
        assertThat(cluster.runningPods("j")).isEmpty();

        assertThat(cluster.apply(Namespace.class, "{'metadata': {'name': 'ns', 'labels': {'team': 'x'}}}")
                        .runUntilIdle()
                        .nodesOf("j"))
                .containsExactly("b1");
    }
}
