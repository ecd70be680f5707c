package io.merapi.scheduler.placement;

import static io.merapi.scheduler.fixture.JobWrapper.job;
import static io.merapi.scheduler.fixture.NodeWrapper.node;
import static io.merapi.scheduler.fixture.QueueWrapper.queue;
import static io.merapi.scheduler.fixture.TaskWrapper.pods;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.scheduler.fixture.NodeWrapper;
import io.merapi.scheduler.fixture.SchedulerFixture;
import io.merapi.scheduler.fixture.TaskWrapper;
import org.junit.jupiter.api.Test;

/** Pods whose template has a nodeName, which the controller turns into a required node affinity. */
class NodePinnedPodsTest {
    private final SchedulerFixture cluster = new SchedulerFixture().add(node("a", 8), node("pin", 8));

    private static TaskWrapper pinned(int replicas) {
        return pods(replicas).withPodSpec("""
                {'tolerations': [{'operator': 'Exists', 'effect': 'NoSchedule'}],
                 'affinity': {'nodeAffinity': {'requiredDuringSchedulingIgnoredDuringExecution': {'nodeSelectorTerms': [
                   {'matchFields': [{'key': 'metadata.name', 'operator': 'In', 'values': ['pin']}]}]}}}}""");
    }

    @Test
    void theyStayWithinTheirQueuesCapability() {
        cluster.add(queue("q").capability("cpu", 1))
                .add(
                        job("gang", pinned(8)).inQueue("q"),
                        job("elastic", pinned(8).minAvailable(1)).inQueue("q"))
                .advanceSeconds(5);

        assertThat(cluster.job("gang").reason()).isEqualTo("ExceedsQueueCapability");
        assertThat(cluster.nodesOf("elastic")).containsExactly("pin");
    }

    @Test
    void theyKeepToTheirNodeWithoutThePredicatesPlugin() {
        cluster.configure("{actions: 'enqueue, allocate', tiers: [{plugins: [{name: gang}]}]}")
                .add(job("j", pinned(2)))
                .advanceSeconds(5);

        assertThat(cluster.nodesOf("j")).containsExactly("pin", "pin");
    }

    @Test
    void theyWaitWhileTheirNodeIsUnreachable() {
        NodeWrapper pin = cluster.node("pin");
        pin.taint = "node.kubernetes.io/unreachable";
        cluster.add(pin).add(job("j", pinned(2))).advanceSeconds(5);
        assertThat(cluster.runningPods("j")).isEmpty();
        assertThat(cluster.job("j").message()).contains("are unreachable");

        pin.taint = null;
        assertThat(cluster.add(pin).runUntilIdle().nodesOf("j")).containsExactly("pin", "pin");
    }
}
