package io.merapi.e2e.scheduler;

import static io.merapi.e2e.harness.NodeFixture.node;
import static io.merapi.e2e.harness.VcjobBuilder.vcjob;
import static io.merapi.e2e.harness.Workloads.HIGH_PRIORITY_CLASS;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.Keys;
import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.DenyPolicy;
import io.merapi.e2e.harness.EndToEnd;
import io.merapi.e2e.harness.Workloads;
import io.merapi.sandbox.config.Component;
import io.merapi.sandbox.config.ProjectPaths;
import io.merapi.sandbox.kubelet.PodBehavior;
import java.io.IOException;
import java.nio.file.Files;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Preemption and reclaim, with the scheduler configuration of examples/homelab. */
@EndToEnd
class EvictionTest {
    private final Cluster cluster;
    private final Workloads workloads;

    EvictionTest(Cluster cluster) {
        this.cluster = cluster;
        this.workloads = new Workloads(cluster);
    }

    @BeforeEach
    void enableEvictions() {
        cluster.useHomelabSchedulerConf();
    }

    @Test
    void trainingBorrowsIdleGpusGivesThemUpWholeAndNeverDisplacesInference() throws IOException {
        cluster.addNodes(2, node -> node.resource("amd.com/gpu", 1).label(Keys.NODE_GROUP, "gpu"));
        cluster.apply(Files.readString(ProjectPaths.current().example("homelab/queues.yaml")));
        workloads.submit(
                HIGH_PRIORITY_CLASS,
                vcjob("train", 2)
                        .queue("ml-training")
                        .priorityClass("high")
                        .limit("amd.com/gpu", "1")
                        .withSpec("{'maxRetry': 1, 'policies': [{'event': 'PodEvicted', 'action': 'RestartJob'}]}"));
        workloads.awaitBound("train", 2);
        workloads.submit(vcjob("serve", 1).queue("inference").limit("amd.com/gpu", "1"));
        cluster.awaitEvent("train-w-1", "Evict", "queue \"inference\" takes back its share");
        workloads.awaitBound("serve", 1);
        workloads.submit(vcjob("serve-too", 1).queue("inference").limit("amd.com/gpu", "1"));
        workloads.awaitBound("serve-too", 1);
        workloads.submit(
                vcjob("small", 1).queue("ml-training").priorityClass("high").limit("amd.com/gpu", "1"));
        cluster.eventuallyAndConsistently(
                () -> assertThat(workloads.boundCounts("train", "small", "serve", "serve-too"))
                        .containsExactly(0, 0, 1, 1));
        assertThat(cluster.service(Component.SCHEDULER).metric("volcano_total_preemption_attempts_total"))
                .isPositive();
        cluster.kubectl("delete", "vcjob", "small", "serve", "serve-too").orThrow();
        workloads.awaitBound("train", 2);
        assertThat(cluster.jobStatus("train").retryCount()).isZero();
    }

    @Test
    void capacityIsHeldWhileAVictimTerminatesThoughTheSchedulerIsKilled() {
        cluster.add(node("n").cpu(2));
        workloads.submit(HIGH_PRIORITY_CLASS, vcjob("low", 2).withPodSpec("{'terminationGracePeriodSeconds': 600}"));
        workloads.awaitBound("low", 2);
        cluster.kubectl("annotate", "pod", "low-w-0", PodBehavior.IGNORES_SIGTERM + "=true")
                .orThrow();
        workloads.submit(vcjob("urgent", 2).priorityClass("high"));
        workloads.awaitReason("urgent", "WaitingForEvictions");
        assertThat(workloads.groupOf("urgent").getMetadata().getAnnotations().get(Keys.HOLD))
                .contains("eviction");
        cluster.awaitEvent("low-w-0", "Evict", "which has a higher priority");
        cluster.kill(Component.SCHEDULER);
        workloads.submit(vcjob("thief", 1));
        cluster.start(Component.SCHEDULER);
        workloads.awaitReason("thief", "NotEnoughResources");
        cluster.kubectl("delete", "pod", "low-w-0", "--force").orThrow();
        cluster.eventuallyAndConsistently(() ->
                assertThat(workloads.boundCounts("urgent", "thief", "low")).containsExactly(2, 0, 0));
        cluster.eventually(
                () -> assertThat(workloads.groupOf("urgent").getMetadata().getAnnotations())
                        .doesNotContainKey(Keys.HOLD));
    }

    @Test
    void aDisruptionBudgetProtectsAndIsNamed() {
        cluster.add(node("n").cpu(1));
        workloads.submit(
                HIGH_PRIORITY_CLASS,
                vcjob("kept", 1),
                "{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: all}, spec: {minAvailable: 1, selector: {}}}");
        workloads.awaitBound("kept", 1);
        workloads.submit(vcjob("urgent", 1).priorityClass("high"));
        cluster.eventually(() -> assertThat(cluster.jobStatus("urgent").state().message())
                .endsWith("protected by PodDisruptionBudget " + cluster.namespace() + "/all"));
        cluster.kubectl("delete", "pdb", "all").orThrow();
        workloads.awaitBound("urgent", 1);
    }

    @Test
    void noPodOfAGangIsEvictedIfOneCannotGetItsDisruptionCondition() {
        cluster.add(node("n").cpu(2));
        workloads.submit(HIGH_PRIORITY_CLASS, vcjob("stubborn", 2));
        workloads.awaitBound("stubborn", 2);
        try (var _ = new DenyPolicy(cluster, "pods/status", "stubborn-w-1")) {
            cluster.eventually(() -> assertThat(cluster.kubectl(
                                    "patch",
                                    "pod",
                                    "stubborn-w-1",
                                    "--subresource=status",
                                    "--dry-run=server",
                                    "-p",
                                    "{\"status\":{\"message\":\"x\"}}")
                            .stderr())
                    .contains(DenyPolicy.MESSAGE));
            workloads.submit(vcjob("urgent", 2).priorityClass("high"));

            cluster.eventually(() -> assertThat(cluster.podsOf("stubborn"))
                    .flatExtracting(pod -> pod.getStatus().getConditions())
                    .anyMatch(condition -> "EvictionCalledOff".equals(condition.getReason())));
            cluster.eventuallyAndConsistently(() ->
                    assertThat(workloads.boundCounts("stubborn", "urgent")).containsExactly(2, 0));
        }
    }
}
