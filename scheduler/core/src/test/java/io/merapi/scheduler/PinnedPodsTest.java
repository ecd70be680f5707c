package io.merapi.scheduler;

import static io.merapi.scheduler.scenario.SimJob.job;
import static io.merapi.scheduler.scenario.SimNode.node;
import static io.merapi.scheduler.scenario.SimQueue.queue;
import static io.merapi.scheduler.scenario.SimTask.pods;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.scheduler.scenario.SimNode;
import io.merapi.scheduler.scenario.SimTask;
import io.merapi.scheduler.scenario.World;
import org.junit.jupiter.api.Test;

/** Pods as the controller makes them from a template with a nodeName. */
class PinnedPodsTest {
    private final World world = new World().add(node("a", 8), node("pin", 8));

    private static SimTask pinned(int replicas) {
        return pods(replicas).having("""
                {'tolerations': [{'operator': 'Exists', 'effect': 'NoSchedule'}],
                 'affinity': {'nodeAffinity': {'requiredDuringSchedulingIgnoredDuringExecution': {'nodeSelectorTerms': [
                   {'matchFields': [{'key': 'metadata.name', 'operator': 'In', 'values': ['pin']}]}]}}}}""");
    }

    @Test
    void theyStayWithinTheirQueuesCapability() {
        world.add(queue("q").capability("cpu", 1))
                .add(
                        job("gang", pinned(8)).in("q"),
                        job("elastic", pinned(8).min(1)).in("q"))
                .after(5);

        assertThat(world.job("gang").reason()).isEqualTo("ExceedsQueueCapability");
        assertThat(world.nodesOf("elastic")).containsExactly("pin");
    }

    @Test
    void theyKeepToTheirNodeWithoutThePredicatesPlugin() {
        world.configure("{actions: 'enqueue, allocate', tiers: [{plugins: [{name: gang}]}]}")
                .add(job("j", pinned(2)))
                .after(5);

        assertThat(world.nodesOf("j")).containsExactly("pin", "pin");
    }

    @Test
    void theyWaitWhileTheirNodeIsUnreachable() {
        SimNode pin = world.node("pin");
        pin.taint = "node.kubernetes.io/unreachable";
        world.add(pin).add(job("j", pinned(2))).after(5);
        assertThat(world.running("j")).isEmpty();
        assertThat(world.job("j").message()).contains("are unreachable");

        pin.taint = null;
        assertThat(world.add(pin).settle().nodesOf("j")).containsExactly("pin", "pin");
    }
}
