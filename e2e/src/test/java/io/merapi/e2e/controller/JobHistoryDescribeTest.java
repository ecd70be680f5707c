package io.merapi.e2e.controller;

import static io.merapi.e2e.harness.NodeFixture.node;
import static io.merapi.e2e.harness.VcjobBuilder.vcjob;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.batch.JobStatus;
import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import io.merapi.e2e.harness.Workloads;
import org.junit.jupiter.api.Test;

/** What plain kubectl shows of a Job's earlier runs. */
@EndToEnd
class JobHistoryDescribeTest {
    private final Cluster cluster;
    private final Workloads workloads;

    JobHistoryDescribeTest(Cluster cluster) {
        this.cluster = cluster.add(node("a").cpu(1));
        this.workloads = new Workloads(cluster);
    }

    private void awaitRunning(int retries) {
        cluster.eventually(() -> assertThat(cluster.jobStatus("train"))
                .extracting(status -> status.state().reason(), JobStatus::running, JobStatus::retryCount)
                .containsExactly("GangStarted", 1, retries));
    }

    @Test
    void describeShowsAFailureAndAPreemptionWithoutTheEvents() {
        cluster.useHomelabSchedulerConf();
        workloads.submit(
                Workloads.HIGH_PRIORITY_CLASS,
                vcjob("train", 1)
                        .withSpec("{'policies': [{'event': 'PodFailed', 'action': 'RestartJob'}]}")
                        .withPodSpec("{'terminationGracePeriodSeconds': 300}")
                        .podAnnotation("sandbox.merapi.io/ignores-sigterm", "true"));
        awaitRunning(0);
        cluster.endPod("train-w-0", 7);
        awaitRunning(1);

        workloads.submit(vcjob("urgent", 1).priorityClass("high"));
        workloads.awaitState("train", "Running", "BeingPreempted");
        workloads.awaitMessage("train", "it is being preempted by vcjob/urgent");
        cluster.kubectl("delete", "pod", "train-w-0", "--force", "--grace-period=0")
                .orThrow();
        workloads.awaitPhase("urgent", "Running");
        workloads.finish("urgent");
        awaitRunning(1);
        workloads.finish("train");
        workloads.awaitPhase("train", "Completed");

        String described = cluster.kubectl("describe", "vcjob", "train", "--show-events=false")
                .orThrow()
                .stdout();
        String times = ": +\\S+Z to \\S+Z \\(\\w+\\) ";
        assertThat(described)
                .containsPattern("history.run-0001" + times + "Failed: pod train-w-0 on node a failed with exit code 7")
                .containsPattern("history.run-0002" + times + "Preempted: preempted by vcjob/urgent")
                .containsPattern("history.run-0003" + times + "Completed: 1 of 1 pod succeeded")
                .doesNotContain("history.run-0004", "history.pod-");
    }
}
