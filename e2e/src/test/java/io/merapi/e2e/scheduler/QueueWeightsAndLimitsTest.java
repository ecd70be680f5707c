package io.merapi.e2e.scheduler;

import static io.merapi.e2e.harness.NodeFixture.node;
import static io.merapi.e2e.harness.VcjobBuilder.vcjob;
import static io.merapi.e2e.harness.Workloads.queue;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import io.merapi.e2e.harness.Workloads;
import io.merapi.sandbox.config.Component;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** How capacity is shared: queue weights, capability and guarantee, DRF, and priority. */
@EndToEnd
class QueueWeightsAndLimitsTest {
    private static final String[] QUEUES = {"a", "b", "c", "d"};

    private final Cluster cluster;
    private final Workloads workloads;

    QueueWeightsAndLimitsTest(Cluster cluster) {
        this.cluster = cluster;
        this.workloads = new Workloads(cluster);
    }

    private void createFourQueues() {
        workloads.submit(
                queue("a", "weight: 4"), queue("b", "weight: 3"), queue("c", "weight: 2"), queue("d", "weight: 1"));
    }

    @Test
    void fourBusyQueuesShareByWeightWhenTheNodesAppear() {
        createFourQueues();
        workloads.submit(Stream.of(QUEUES)
                .map(queue -> vcjob(queue, 20).minAvailable(1).queue(queue))
                .toArray());
        Stream.of(QUEUES).forEach(job -> workloads.awaitUnschedulablePods(job, 20));

        cluster.addNodes(5, node -> node.cpu(4));
        cluster.eventuallyAndConsistently(
                () -> assertThat(workloads.boundCounts(QUEUES)).containsExactly(8, 6, 4, 2));
        cluster.eventually(() -> {
            assertThat(cluster.kubectl("get", "queue", "b").stdout()).containsPattern("b +root +Open +3 +6 +6 ");
            assertThat(cluster.service(Component.SCHEDULER)
                            .metric("volcano_queue_deserved_milli_cpu", "queue_name=\"a\""))
                    .isEqualTo(8000);
        });
    }

    @Test
    void fourBusyQueuesReachTheirSharesThroughTurnover() {
        createFourQueues();
        cluster.addNodes(5, node -> node.cpu(4));
        workloads.submit(vcjob("d", 40).minAvailable(1).queue("d"));
        workloads.awaitBound("d", 20);
        workloads.submit(Stream.of("a", "b", "c")
                .map(queue -> vcjob(queue, 20).minAvailable(1).queue(queue))
                .toArray());
        Stream.of("a", "b", "c").forEach(job -> workloads.awaitReason(job, "NotEnoughResources"));

        workloads.finish("d");
        cluster.eventuallyAndConsistently(
                () -> assertThat(workloads.boundCounts(QUEUES)).containsExactly(8, 6, 4, 2));
    }

    @Test
    void oneGpuWantedByTwoQueuesIsUsed() {
        workloads.submit(
                queue("a", ""),
                queue("b", ""),
                vcjob("a", 1).queue("a").limit("amd.com/gpu", "1"),
                vcjob("b", 1).queue("b").limit("amd.com/gpu", "1"));
        workloads.awaitUnschedulablePods("a", 1);
        workloads.awaitUnschedulablePods("b", 1);

        cluster.add(node("gpu").resource("amd.com/gpu", 1));
        cluster.eventuallyAndConsistently(
                () -> assertThat(workloads.boundCounts("a", "b")).containsExactlyInAnyOrder(1, 0));
    }

    @Test
    void theExampleOfTheDrfPaper() {
        workloads.submit(
                vcjob("a", 9).minAvailable(1).limit("memory", "4G"),
                vcjob("b", 9).minAvailable(1).limit("cpu", "3").limit("memory", "1G"));
        workloads.awaitUnschedulablePods("a", 9);
        workloads.awaitUnschedulablePods("b", 9);

        cluster.add(node("n").cpu(9).memory("18G"));
        cluster.eventuallyAndConsistently(
                () -> assertThat(workloads.boundCounts("a", "b")).containsExactly(3, 2));
    }

    @Test
    void higherPriorityGoesFirst() {
        cluster.add(node("n").cpu(2));
        workloads.submit(Workloads.HIGH_PRIORITY_CLASS, vcjob("blocker", 1).limit("cpu", "2"));
        workloads.awaitBound("blocker", 1);
        workloads.submit(vcjob("early", 2), vcjob("urgent", 2).priorityClass("high"));
        workloads.awaitReason("early", "NotEnoughResources");
        workloads.awaitReason("urgent", "NotEnoughResources");

        workloads.finish("blocker");
        cluster.eventuallyAndConsistently(
                () -> assertThat(workloads.boundCounts("urgent", "early")).containsExactly(2, 0));
    }

    @Test
    void aQueueStopsAtItsCapabilityAndLeavesOthersTheirGuarantee() {
        cluster.add(node("n").cpu(10));
        workloads.submit(queue("capped", "capability: {cpu: 2}"), queue("safe", "guarantee: {resource: {cpu: 3}}"));
        cluster.eventually(
                () -> assertThat(cluster.queue("safe").getStatus().allocated()).isNotEmpty());
        workloads.submit(vcjob("capped", 4).minAvailable(1).queue("capped"));
        workloads.awaitBound("capped", 2);
        workloads.submit(vcjob("bulk", 10).minAvailable(1));
        cluster.eventuallyAndConsistently(
                () -> assertThat(workloads.boundCounts("capped", "bulk")).containsExactly(2, 5));
    }
}
