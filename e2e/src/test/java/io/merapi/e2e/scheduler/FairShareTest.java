package io.merapi.e2e.scheduler;

import static io.merapi.e2e.harness.NodeFixture.node;
import static io.merapi.e2e.harness.Scene.queue;
import static io.merapi.e2e.harness.Vcjob.vcjob;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import io.merapi.e2e.harness.Scene;
import io.merapi.sandbox.Component;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

@EndToEnd
class FairShareTest {
    private static final String[] QUEUES = {"a", "b", "c", "d"};

    private final Cluster cluster;
    private final Scene scene;

    FairShareTest(Cluster cluster) {
        this.cluster = cluster;
        this.scene = new Scene(cluster);
    }

    private void fourQueues() {
        scene.submit(
                queue("a", "weight: 4"), queue("b", "weight: 3"), queue("c", "weight: 2"), queue("d", "weight: 1"));
    }

    @Test
    void fourBusyQueuesShareByWeightWhenTheNodesAppear() {
        fourQueues();
        scene.submit(Stream.of(QUEUES)
                .map(queue -> vcjob(queue, 20).min(1).in(queue))
                .toArray());
        Stream.of(QUEUES).forEach(job -> scene.awaitWaitingPods(job, 20));

        cluster.addNodes(5, node -> node.cpu(4));
        cluster.steadily(() -> assertThat(scene.counts(QUEUES)).containsExactly(8, 6, 4, 2));
        cluster.eventually(() -> {
            assertThat(cluster.kubectl("get", "queue", "b").stdout()).containsPattern("b +root +Open +3 +6 +6 ");
            assertThat(cluster.metric(Component.SCHEDULER, "volcano_queue_deserved_milli_cpu", "queue_name=\"a\""))
                    .isEqualTo(8000);
        });
    }

    @Test
    void fourBusyQueuesReachTheirSharesThroughTurnover() {
        fourQueues();
        cluster.addNodes(5, node -> node.cpu(4));
        scene.submit(vcjob("d", 40).min(1).in("d"));
        scene.awaitRunning("d", 20);
        scene.submit(Stream.of("a", "b", "c")
                .map(queue -> vcjob(queue, 20).min(1).in(queue))
                .toArray());
        Stream.of("a", "b", "c").forEach(job -> scene.awaitWaiting(job, "NotEnoughResources"));

        scene.finish("d");
        cluster.steadily(() -> assertThat(scene.counts(QUEUES)).containsExactly(8, 6, 4, 2));
    }

    @Test
    void oneGpuWantedByTwoQueuesIsUsed() {
        scene.submit(
                queue("a", ""),
                queue("b", ""),
                vcjob("a", 1).in("a").asking("amd.com/gpu", "1"),
                vcjob("b", 1).in("b").asking("amd.com/gpu", "1"));
        scene.awaitWaitingPods("a", 1);
        scene.awaitWaitingPods("b", 1);

        cluster.add(node("gpu").resource("amd.com/gpu", 1));
        cluster.steadily(() -> assertThat(scene.counts("a", "b")).containsExactlyInAnyOrder(1, 0));
    }

    @Test
    void theExampleOfTheDrfPaper() {
        scene.submit(
                vcjob("a", 9).min(1).asking("memory", "4G"),
                vcjob("b", 9).min(1).asking("cpu", "3").asking("memory", "1G"));
        scene.awaitWaitingPods("a", 9);
        scene.awaitWaitingPods("b", 9);

        cluster.add(node("n").cpu(9).memory("18G"));
        cluster.steadily(() -> assertThat(scene.counts("a", "b")).containsExactly(3, 2));
    }

    @Test
    void higherPriorityGoesFirst() {
        cluster.add(node("n").cpu(2));
        scene.submit(Scene.HIGH, vcjob("blocker", 1).asking("cpu", "2"));
        scene.awaitRunning("blocker", 1);
        scene.submit(vcjob("early", 2), vcjob("urgent", 2).priority("high"));
        scene.awaitWaiting("early", "NotEnoughResources");
        scene.awaitWaiting("urgent", "NotEnoughResources");

        scene.finish("blocker");
        cluster.steadily(() -> assertThat(scene.counts("urgent", "early")).containsExactly(2, 0));
    }

    @Test
    void aQueueStopsAtItsCapabilityAndLeavesOthersTheirGuarantee() {
        cluster.add(node("n").cpu(10));
        scene.submit(queue("capped", "capability: {cpu: 2}"), queue("safe", "guarantee: {resource: {cpu: 3}}"));
        cluster.eventually(
                () -> assertThat(cluster.queue("safe").getStatus().allocated()).isNotEmpty());
        scene.submit(vcjob("capped", 4).min(1).in("capped"));
        scene.awaitRunning("capped", 2);
        scene.submit(vcjob("bulk", 10).min(1));
        cluster.steadily(() -> assertThat(scene.counts("capped", "bulk")).containsExactly(2, 5));
    }
}
