package io.merapi.e2e.controller;

import static io.merapi.e2e.harness.NodeFixture.node;
import static io.merapi.e2e.harness.VcjobBuilder.vcjob;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.Json;
import io.merapi.api.batch.JobStatus;
import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import io.merapi.e2e.harness.Workloads;
import io.merapi.sandbox.config.Component;
import org.junit.jupiter.api.Test;

/** Which kinds of disruption count against a Job's maxRetry. */
@EndToEnd
class DisruptionTest {
    private final Cluster cluster;
    private final Workloads workloads;

    DisruptionTest(Cluster cluster) {
        this.cluster = cluster.add(node("a").cpu(1), node("b").cpu(1));
        this.workloads = new Workloads(cluster);
    }

    private void runGang() {
        workloads.submit(vcjob("train", 2).withSpec("{'policies': [{'event': 'PodEvicted', 'action': 'RestartJob'}]}"));
        awaitRunning(0, 0);
    }

    private void awaitRunning(int restarts, int retries) {
        cluster.eventually(() -> assertThat(cluster.jobStatus("train"))
                .extracting(
                        status -> status.state().phase(), JobStatus::running, JobStatus::version, JobStatus::retryCount)
                .containsExactly("Running", 2, restarts, retries));
    }

    @Test
    void threeDrainsSpendNoRetryAndAPlainDeletionSpendsOne() {
        runGang();

        for (int drains = 1; drains <= 3; drains++) {
            cluster.kubectl("drain", "a").orThrow();
            cluster.kubectl("uncordon", "a").orThrow();
            awaitRunning(drains, 0);
        }

        cluster.kubectl("delete", "pod", "train-w-0").orThrow();
        awaitRunning(4, 1);
    }

    @Test
    void aVictimThatGoesWhileTheControllerIsDownSpendsNoRetry() {
        cluster.useHomelabSchedulerConf();
        runGang();
        cluster.kill(Component.CONTROLLER);

        workloads.submit(Workloads.HIGH_PRIORITY_CLASS, """
                {apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {name: urgent},
                 spec: {minMember: 1, priorityClassName: high}}""");
        cluster.eventually(() -> cluster.create("""
                ---
                {apiVersion: v1, kind: Pod, metadata: {name: urgent, annotations: {scheduling.k8s.io/group-name: urgent}},
                 spec: {schedulerName: volcano, priorityClassName: high, containers: [{name: c, image: i, resources: {limits: {cpu: "1"}}}]}}"""));
        cluster.eventually(() -> assertThat(cluster.podsOf("train")).isEmpty());
        cluster.kubectl("delete", "pod", "urgent").orThrow();
        cluster.start(Component.CONTROLLER);

        awaitRunning(1, 0);
    }

    @Test
    void aKubeletsEvictionSpendsARetryOnlyIfThePodUsedTooMuch() {
        runGang();

        failAsKubelet("Terminated", "Pod was terminated in response to imminent node shutdown.", true);
        awaitRunning(1, 0);

        failAsKubelet(
                "Evicted", "The node was low on resource: memory. Threshold quantity: 100Mi, available: 5Mi. ", true);
        awaitRunning(2, 0);

        failAsKubelet("Evicted", "Usage of EmptyDir volume \"tmp\" exceeds the limit \"1Gi\". ", false);
        awaitRunning(3, 1);
    }

    @Test
    void aContainerThatVanishesInARebootSpendsNoRetry() {
        runGang();

        cluster.kubectl("patch", "pod", "train-w-0", "--subresource=status", "--type=merge", "--patch", """
                {"status": {"phase": "Failed", "containerStatuses": [{"name": "c", "image": "busybox",
                  "state": {"terminated": {"exitCode": 255, "reason": "Unknown"}}}]}}""")
                .orThrow();

        awaitRunning(1, 0);
    }

    private void failAsKubelet(String reason, String message, boolean withCondition) {
        var patch = Json.object();
        var status = patch.putObject("status")
                .put("phase", "Failed")
                .put("reason", reason)
                .put("message", message);
        if (withCondition) {
            status.putArray("conditions")
                    .addObject()
                    .put("type", "DisruptionTarget")
                    .put("status", "True")
                    .put("reason", "TerminationByKubelet")
                    .put("message", message);
        }
        cluster.kubectl("patch", "pod", "train-w-0", "--subresource=status", "--patch", patch.toString())
                .orThrow();
    }
}
