package io.merapi.e2e.scheduler;

import static io.merapi.e2e.harness.NodeFixture.node;
import static io.merapi.e2e.harness.VcjobBuilder.vcjob;
import static io.merapi.e2e.harness.Workloads.HIGH_PRIORITY_CLASS;
import static io.merapi.e2e.harness.Workloads.priorityClass;
import static io.merapi.e2e.harness.Workloads.queue;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import io.merapi.e2e.harness.Workloads;
import io.merapi.sandbox.config.Component;
import io.merapi.scheduler.config.SchedulerConfig;
import java.util.List;
import org.junit.jupiter.api.Test;

/**
 * A gang's priority when it grows, when a ResourceQuota limits its PriorityClass, and when that class is recreated.
 */
@EndToEnd
class PriorityTest {
    private static final String LOW_PODS = "{'priorityClassName': 'low'}";

    private final Cluster cluster;
    private final Workloads workloads;

    PriorityTest(Cluster cluster) {
        this.cluster = cluster;
        this.workloads = new Workloads(cluster);
    }

    private List<String> uidsOf(String job) {
        return workloads.boundPods(job).stream()
                .filter(pod -> !pod.isMarkedForDeletion())
                .map(pod -> pod.getMetadata().getUid())
                .toList();
    }

    private void awaitGroupPhase(String job, String phase) {
        cluster.eventually(
                () -> assertThat(workloads.groupOf(job).getStatus().phase()).isEqualTo(phase));
    }

    @Test
    void growthWaitsItsTurnAlsoIfNoSchedulerSawItBegin() {
        cluster.add(node("n").cpu(8));
        workloads.submit(HIGH_PRIORITY_CLASS, queue("other", ""), vcjob("grows", 4), vcjob("filler", 4));
        awaitGroupPhase("grows", "Running");
        awaitGroupPhase("filler", "Running");
        workloads.submit(vcjob("first", 4).queue("other").priorityClass("high"));
        workloads.awaitReason("first", "NotEnoughResources");
        List<String> before = uidsOf("grows");

        cluster.kill(Component.SCHEDULER);
        cluster.kubectl("patch", "vcjob", "grows", "--type=json", "-p", """
                [{"op": "replace", "path": "/spec/minAvailable", "value": 8},
                 {"op": "replace", "path": "/spec/tasks/0/replicas", "value": 8},
                 {"op": "add", "path": "/spec/tasks/0/minAvailable", "value": 8}]""").orThrow();
        cluster.eventually(() -> assertThat(cluster.podsOf("grows")).hasSize(8));
        cluster.start(Component.SCHEDULER);
        workloads.awaitReason("grows", "NotEnoughResources");
        assertThat(workloads.groupOf("grows").getStatus().phase()).isEqualTo("Running");

        workloads.finish("filler");
        cluster.eventuallyAndConsistently(
                () -> assertThat(workloads.boundCounts("first", "grows")).containsExactly(4, 4));
        workloads.finish("first");
        workloads.awaitBound("grows", 8);
        assertThat(uidsOf("grows")).containsAll(before);
    }

    @Test
    void aScopedQuotaBindsTheClassOfTheGang() {
        cluster.add(node("n").cpu(2));
        workloads.submit(
                HIGH_PRIORITY_CLASS, priorityClass("low", 1), priorityClass("middle", 50), """
                apiVersion: v1
                kind: ResourceQuota
                metadata: {name: no-high}
                spec:
                  hard: {pods: 0}
                  scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: In, values: [high]}]}""", vcjob("filler", 2));
        workloads.awaitBound("filler", 2);
        workloads.submit(
                vcjob("claims", 2).priorityClass("high").withPodSpec(LOW_PODS),
                vcjob("honest", 2).priorityClass("middle"));
        workloads.awaitReason("honest", "NotEnoughResources");
        workloads.awaitMessage("claims", "it has the priority of its pods, 1, because ResourceQuota \"no-high\"");
        cluster.awaitEvent(workloads.groupOf("claims").getMetadata().getName(), "PriorityClassOverQuota", "no-high");

        workloads.finish("filler");
        cluster.eventuallyAndConsistently(
                () -> assertThat(workloads.boundCounts("claims", "honest")).containsExactly(0, 2));
    }

    @Test
    void runningJobsKeepTheirPriorityWhileTheirClassIsMadeAgain() {
        cluster.setSchedulerConf(SchedulerConfig.BUILT_IN.replace("allocate,", "allocate, preempt,"));
        cluster.add(node("n").cpu(2));
        workloads.submit(
                HIGH_PRIORITY_CLASS,
                priorityClass("low", 1),
                priorityClass("middle", 50),
                vcjob("on-pods", 1).priorityClass("high"),
                vcjob("on-job", 1).priorityClass("high").withPodSpec(LOW_PODS));
        awaitGroupPhase("on-pods", "Running");
        awaitGroupPhase("on-job", "Running");
        List<List<String>> before = List.of(uidsOf("on-pods"), uidsOf("on-job"));
        Runnable nobodyIsEvicted = () -> cluster.eventuallyAndConsistently(
                () -> assertThat(List.of(uidsOf("on-pods"), uidsOf("on-job"))).isEqualTo(before));

        cluster.kubectl("delete", "priorityclass", "high").orThrow();
        workloads.submit(vcjob("waits", 1).priorityClass("middle"));
        workloads.awaitReason("waits", "NotEnoughResources");
        nobodyIsEvicted.run();

        cluster.kill(Component.SCHEDULER);
        cluster.start(Component.SCHEDULER);
        workloads.submit(priorityClass("high", 10), vcjob("waits-too", 1).priorityClass("middle"));
        workloads.awaitReason("waits-too", "NotEnoughResources");
        nobodyIsEvicted.run();
    }
}
