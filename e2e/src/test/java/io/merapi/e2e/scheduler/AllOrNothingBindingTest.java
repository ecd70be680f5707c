package io.merapi.e2e.scheduler;

import static io.merapi.e2e.harness.NodeFixture.node;
import static io.merapi.e2e.harness.VcjobBuilder.vcjob;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.DenyPolicy;
import io.merapi.e2e.harness.EndToEnd;
import io.merapi.e2e.harness.Workloads;
import io.merapi.sandbox.config.Component;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** A gang's pods are bound all together or not at all. */
@EndToEnd
class AllOrNothingBindingTest {
    private final Cluster cluster;
    private final Workloads workloads;

    AllOrNothingBindingTest(Cluster cluster) {
        this.cluster = cluster;
        this.workloads = new Workloads(cluster);
    }

    @Test
    void ofTwoGangsThatEachNeedTheClusterOneRunsWholeAndTheOtherFollows() {
        cluster.addNodes(4, node -> node.cpu(1));
        workloads.submit(vcjob("a", 4), vcjob("b", 4));
        cluster.eventuallyAndConsistently(
                () -> assertThat(workloads.boundCounts("a", "b")).containsExactlyInAnyOrder(4, 0));
        String first = workloads.boundPods("a").isEmpty() ? "b" : "a";
        String second = first.equals("a") ? "b" : "a";
        workloads.awaitReason(second, "NotEnoughResources");
        assertThat(cluster.kubectl("get", "vcjob", second).stdout())
                .contains("waiting for free cpu: 4 pods must start together and need 4 cpu");

        IntStream.range(0, 3).forEach(index -> cluster.endPod(first + "-w-" + index, 0));
        cluster.eventuallyAndConsistently(
                () -> assertThat(workloads.boundCounts(first, second)).containsExactly(1, 0));

        workloads.finish(first);
        workloads.awaitBound(second, 4);
        workloads.finish(second);
        cluster.eventually(() -> assertThat(List.of("a", "b"))
                .allMatch(
                        job -> "Completed".equals(cluster.jobStatus(job).state().phase())));
    }

    @Test
    void aPodGroupWithNoPodsReachesInqueue() {
        cluster.add(node("n"));
        workloads.submit(
                "{apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {name: g}, spec: {minMember: 2, minResources: {cpu: 2}}}");
        cluster.eventuallyAndConsistently(
                () -> assertThat(cluster.podGroup("g").getStatus().phase()).isEqualTo("Inqueue"));
    }

    @Test
    void aGangThatWasLeftHalfBoundIsCompletedFirst() {
        workloads.submit(
                Workloads.HIGH_PRIORITY_CLASS,
                vcjob("half", 4),
                vcjob("urgent", 2).priorityClass("high"));
        workloads.awaitUnschedulablePods("half", 4);
        workloads.awaitUnschedulablePods("urgent", 2);
        cluster.kill(Component.SCHEDULER);
        cluster.addNodes(4, node -> node.cpu(1));
        cluster.bind("half-w-0", "node-0");
        cluster.bind("half-w-1", "node-1");

        cluster.start(Component.SCHEDULER);
        cluster.eventuallyAndConsistently(
                () -> assertThat(workloads.boundCounts("half", "urgent")).containsExactly(4, 0));
    }

    @Test
    void aGangWithARefusedBindSaysSoAndIsReleased() {
        cluster.setSchedulerConf(
                "{actions: 'enqueue, allocate', tiers: [{plugins: [{name: gang, arguments: {gang.releaseAfter: 2s}}]}]}");
        try (var _ = DenyPolicy.ofBinding(cluster, "torn-w-1")) {
            workloads.submit(vcjob("torn", 3), vcjob("waits", 3));
            workloads.awaitUnschedulablePods("torn", 3);
            cluster.add(node("n").cpu(3));

            cluster.eventually(
                    () -> assertThat(workloads.boundCounts("torn", "waits")).containsExactly(0, 3));
            cluster.eventually(() -> {
                assertThat(cluster.eventsOf("torn-w-1"))
                        .anyMatch(event -> event.getMessage().contains(DenyPolicy.MESSAGE));
                assertThat(cluster.eventsOf("torn-w-0"))
                        .anyMatch(event -> event.getReason().equals("Evict"));
            });
            assertThat(cluster.jobStatus("torn").state().phase()).isEqualTo("Pending");
        }
    }

    @Test
    void aDeploymentIsGangedThroughItsAutomaticGroup() {
        cluster.add(node("small").cpu(2));
        workloads.submit("""
                apiVersion: apps/v1
                kind: Deployment
                metadata: {name: d, annotations: {scheduling.volcano.sh/group-min-member: "3"}}
                spec:
                  replicas: 3
                  selector: {matchLabels: {volcano.sh/job-name: d}}
                  template:
                    metadata: {labels: {volcano.sh/job-name: d}}
                    spec:
                      schedulerName: volcano
                      containers: [{name: c, image: busybox, resources: {requests: {cpu: 1}}}]
                """);
        workloads.awaitUnschedulablePods("d", 3);
        assertThat(workloads.boundPods("d")).isEmpty();

        cluster.add(node("more").cpu(1));
        workloads.awaitBound("d", 3);
    }
}
