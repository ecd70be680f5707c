package io.merapi.scheduler.placement;

import static io.merapi.scheduler.fixture.JobWrapper.job;
import static io.merapi.scheduler.fixture.NodeWrapper.node;
import static io.merapi.scheduler.fixture.SchedulerConfigs.WITH_PREEMPTION;
import static io.merapi.scheduler.fixture.SchedulerConfigs.withPlugin;
import static io.merapi.scheduler.fixture.TaskWrapper.pods;
import static io.merapi.scheduler.fixture.TaskWrapper.task;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.Keys;
import io.merapi.api.topology.HyperNode;
import io.merapi.scheduler.fixture.JobWrapper;
import io.merapi.scheduler.fixture.JobWrapper.PodOwner;
import io.merapi.scheduler.fixture.SchedulerFixture;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Gangs and sub-groups that must stay within one HyperNode, or on one node. */
class NetworkTopologyTest {
    private static final String ONE_RACK = "{'networkTopology': {'mode': 'hard', 'highestTierAllowed': 1}}";

    private final SchedulerFixture cluster = new SchedulerFixture();

    /** Two halls of two racks of two nodes, each of 2 CPUs. A node's name starts with its hall and rack. */
    @BeforeEach
    void network() {
        for (String hall : List.of("a", "b")) {
            hyperNode(hall, 2, "hall", "HyperNode", "{'regexMatch': {'pattern': '^%s'}}".formatted(hall));
            for (String rack : List.of(hall + 0, hall + 1)) {
                hyperNode(rack, 1, "rack", "Node", "{'labelMatch': {'matchLabels': {'rack': '%s'}}}".formatted(rack));
                cluster.add(
                        node(rack + "x", 2).label("rack", rack),
                        node(rack + "y", 2).label("rack", rack));
            }
        }
    }

    private void hyperNode(String name, int tier, String tierName, String type, String selector) {
        cluster.apply(
                HyperNode.class,
                "{'metadata': {'name': '%s'}, 'spec': {'tier': %d, 'tierName': '%s', 'members': [{'type': '%s', 'selector': %s}]}}"
                        .formatted(name, tier, tierName, type, selector));
    }

    private List<String> domainsOf(String job, int letters) {
        return cluster.nodesOf(job).stream()
                .map(node -> node.substring(0, letters))
                .distinct()
                .toList();
    }

    private void occupy(String... nodes) {
        Stream.of(nodes).forEach(node -> cluster.addOtherSchedulersPod(node, pods(1)));
    }

    @Test
    void aHardLimitWaitsForOneRackThoughTheClusterHasFreeCapacity() {
        occupy("a0x", "a1x", "b0x", "b1x");
        cluster.add(job("j", pods(4)).podGroupSpec(ONE_RACK)).assertSteadyState();
        assertThat(cluster.job("j").message())
                .isEqualTo("waiting for room for the whole gang within one HyperNode of tier 1 or lower");
        cluster.delete(cluster.pod("other-schedulers-2")).runUntilIdle();
        assertThat(domainsOf("j", 2)).containsExactly("b0");
    }

    @Test
    void aGangThatNoRackCouldHoldSaysSo() {
        cluster.add(
                        job("big", pods(5)).podGroupSpec(ONE_RACK),
                        job("lost", pods(1)).podGroupSpec("{'networkTopology': {'highestTierName': 'pod'}}"))
                .assertSteadyState();
        assertThat(cluster.job("big").reason()).isEqualTo("GangTooLarge");
        assertThat(cluster.job("lost").message()).isEqualTo("no HyperNode has the tier name \"pod\"");
    }

    @Test
    void theLowestTierAndTheFullestHyperNodeThatWillDo() {
        occupy("b1x");
        cluster.add(job("j", pods(3)).podGroupSpec("{'networkTopology': {'highestTierName': 'hall'}}"))
                .runUntilIdle();
        assertThat(domainsOf("j", 2)).containsExactly("b1");
    }

    @Test
    void aSoftLimitWidensAsFarAsItMust() {
        occupy("a0x", "a1x");
        cluster.add(job("hall", pods(7)).podGroupSpec("{'networkTopology': {'mode': 'soft'}}"))
                .runUntilIdle()
                .add(job("all", pods(7)).podGroupSpec("{'networkTopology': {'mode': 'soft'}}"))
                .runUntilIdle();
        assertThat(domainsOf("hall", 1)).containsExactly("b");
        assertThat(cluster.runningPods("all")).hasSize(7);
    }

    @Test
    void extraPodsAndReplacementsStayWithTheirGang() {
        cluster.add(job("j", pods(6).minAvailable(2)).podGroupSpec(ONE_RACK))
                .runUntilIdle()
                .delete(cluster.pod("j-w-0"))
                .restartScheduler()
                .assertSteadyState();
        assertThat(cluster.runningPods("j")).hasSize(4);
        assertThat(domainsOf("j", 2)).hasSize(1);
    }

    @Test
    void eachSubGroupIsWholeAndInOneRack() {
        occupy("a0x", "a0y");
        cluster.add(job("j", pods(12).minAvailable(3).partitions(3)).podGroupSpec("""
                {'subGroupPolicy': [{'name': 'p', 'matchLabelKeys': ['part'], 'subGroupSize': 3, 'minSubGroups': 2, 'networkTopology': {'highestTierAllowed': 1}}]}"""))
                .assertSteadyState();
        assertThat(cluster.runningPods("j").stream()
                        .collect(Collectors.groupingBy(
                                pod -> Integer.parseInt(pod.name.substring(4)) / 3,
                                Collectors.mapping(pod -> pod.node.substring(0, 2), Collectors.toList())))
                        .values())
                .hasSize(3)
                .allMatch(racks -> racks.size() == 3 && Set.copyOf(racks).size() == 1);
        assertThat(cluster.job("j").message())
                .contains("a whole sub-group of policy \"p\" within one HyperNode of tier 1");
    }

    @Test
    void nothingStartsWithoutTheSubGroupsThatAreRequired() {
        cluster.add(
                        job("j", pods(20).minAvailable(1).partitions(10))
                                .podGroupSpec(
                                        "{'subGroupPolicy': [{'name': 'p', 'matchLabelKeys': ['part'], 'subGroupSize': 10, 'minSubGroups': 2}]}"))
                .assertSteadyState();
        assertThat(cluster.runningPods("j")).isEmpty();
    }

    @Test
    void evictionClearsOneRackAndNoMore() {
        cluster.configure(WITH_PREEMPTION);
        IntStream.range(0, 15)
                .forEach(index -> cluster.add(job("low" + index, pods(1))).advanceSeconds(1));
        cluster.add(job("j", pods(4)).podGroupSpec(ONE_RACK).priority("high")).assertSteadyState();
        assertThat(domainsOf("j", 2)).hasSize(1);
        assertThat(cluster.evictedPods()).hasSize(3);
    }

    @Test
    void aGangForOneNodeWaitsForOneOrClearsOne() {
        cluster.configure(WITH_PREEMPTION);
        cluster.invariants().nodes().stream()
                .map(node -> node.name)
                .toList()
                .forEach(name -> cluster.add(job("on-" + name, pods(1).nodeSelector("kubernetes.io/hostname", name))));
        JobWrapper job = job("j", task("a", 1), task("b", 1).with("memory", 1)).annotated(Keys.SINGLE_NODE, "true");
        cluster.advanceSeconds(1)
                .add(job, job("big", pods(3)).annotated(Keys.SINGLE_NODE, "true"))
                .advanceSeconds(5);
        assertThat(job.message()).isEqualTo("waiting for room for the whole gang on one node");
        assertThat(cluster.job("big").reason()).isEqualTo("GangTooLarge");
        cluster.add(job.priority("high")).assertSteadyState();
        assertThat(cluster.runningPods("j")).hasSize(2);
        assertThat(domainsOf("j", 3)).hasSize(1);
        assertThat(cluster.evictedPods()).hasSize(1);
    }

    @Test
    void taskTopologyPairsTasksAndSeparatesTheirOwnPods() {
        cluster.configure(withPlugin("task-topology"));
        cluster.add(job("j", task("ps", 2), task("worker", 2))
                        .annotated(Keys.TASK_TOPOLOGY_AFFINITY, "ps,worker")
                        .annotated(Keys.TASK_TOPOLOGY_ANTI_AFFINITY, "ps")
                        .annotated(Keys.TASK_TOPOLOGY_ORDER, "ps"))
                .runUntilIdle();
        assertThat(cluster.pod("j-ps-0").node).isNotEqualTo(cluster.pod("j-ps-1").node);
        assertThat(domainsOf("j", 3)).hasSize(2);
    }

    @Test
    void withThePluginOtherPodsFillTheRackThatIsInUse() {
        cluster.configure(withPlugin("network-topology-aware"))
                .addOtherSchedulersPod("b1x", pods(1).cpu(2))
                .add(job("j", pods(1)))
                .runUntilIdle();
        assertThat(cluster.nodesOf("j")).containsExactly("b1y");
    }

    private static String subGroupPolicy(int size, int required, String more) {
        return "{'subGroupPolicy': [{'name': 'p', 'matchLabelKeys': ['part'], 'subGroupSize': %d, 'minSubGroups': %d%s}]}"
                .formatted(size, required, more);
    }

    @Test
    void aSubGroupThatNoRackCouldHoldSaysSo() {
        cluster.add(job("j", pods(10).partitions(5))
                        .podGroupSpec(subGroupPolicy(5, 1, ", 'networkTopology': {'highestTierAllowed': 1}")))
                .assertSteadyState();

        assertThat(cluster.job("j").reason()).isEqualTo("GangTooLarge");
        assertThat(cluster.job("j").message()).startsWith("5 pods of a sub-group of policy \"p\" need");
    }

    @Test
    void aLimitThatIsEditedIsTriedAgain() {
        JobWrapper job = job("j", pods(5)).podGroupSpec(ONE_RACK);
        cluster.add(job)
                .advanceSeconds(5)
                .add(job.podGroupSpec("{'networkTopology': {'highestTierAllowed': 2}}"))
                .runUntilIdle();

        assertThat(cluster.runningPods("j")).hasSize(5);
    }

    @Test
    void aGroupMayComeBackWithoutItsSubGroups() {
        cluster.add(job("j", pods(20).minAvailable(2).partitions(20))
                        .podGroupSpec(subGroupPolicy(20, 1, ""))
                        .owner(PodOwner.CREATES_PODS_AT_ONCE))
                .runUntilIdle();
        cluster.deletePodGroup("j")
                .add(job("j", pods(20).minAvailable(2)).owner(PodOwner.CREATES_NO_PODS))
                .runUntilIdle();

        assertThat(cluster.runningPods("j")).hasSize(16);
    }

    @Test
    void theCapacityOfAPartitionedJobIsKeptWhileItsPodsComeOneByOne() {
        JobWrapper job = job("j", pods(16).partitions(4))
                .podGroupSpec(subGroupPolicy(4, 4, ""))
                .priority("high")
                .podCreationPaused();
        cluster.add(job)
                .runUntilIdle()
                .add(job("backlog", pods(16).minAvailable(1)).owner(PodOwner.CREATES_PODS_AT_ONCE))
                .runUntilIdle();
        IntStream.range(0, 16).forEach(index -> {
            cluster.createPod(job, job.tasks.getFirst(), index);
            cluster.advanceSeconds(1);
        });

        assertThat(cluster.runningPods("j")).hasSize(16);
    }

    @Test
    void aLoosePodThatMakesTheMinimumWaitsForTheRequiredSubGroups() {
        JobWrapper job = job(
                        "j", task("master", 1), task("w", 20).minAvailable(0).partitions(20))
                .podGroupSpec(subGroupPolicy(20, 1, ""))
                .podCreationPaused();
        cluster.add(job).runUntilIdle().createPod(job, job.tasks.getFirst(), 0);
        cluster.advanceSeconds(1).resumePodCreation("j").assertSteadyState();

        assertThat(cluster.runningPods("j")).isEmpty();
    }
}
