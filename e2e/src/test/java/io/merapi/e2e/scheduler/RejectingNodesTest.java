package io.merapi.e2e.scheduler;

import static io.merapi.e2e.harness.NodeFixture.node;
import static io.merapi.e2e.harness.VcjobBuilder.RESTART_WITH_ONE_RETRY;
import static io.merapi.e2e.harness.VcjobBuilder.vcjob;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import io.merapi.e2e.harness.NodeFaults;
import io.merapi.e2e.harness.Workloads;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Nodes whose kubelet rejects pods. Ties between nodes are broken by name, so the node "bad" is tried first. */
@EndToEnd
class RejectingNodesTest {
    private static final String GPU = "nvidia.com/gpu";

    private final Cluster cluster;
    private final Workloads workloads;

    RejectingNodesTest(Cluster cluster) {
        this.cluster = cluster;
        this.workloads = new Workloads(cluster);
    }

    @Test
    void aGangWhoseDevicesFailMovesWithoutARetryAndOtherPodsStillUseTheNode() {
        cluster.add(node("bad").resource(GPU, 1).rejecting("UnexpectedAdmissionError"))
                .addNodes(3, node -> node.resource(GPU, 1));

        workloads.submit(vcjob("j", 3).limit(GPU, "1").withSpec(RESTART_WITH_ONE_RETRY));
        cluster.eventually(() -> assertThat(cluster.jobStatus("j").running()).isEqualTo(3));
        workloads.submit(vcjob("plain", 1).limit("cpu", "4"));

        assertThat(workloads.nodesOf("j")).containsExactlyInAnyOrder("node-0", "node-1", "node-2");
        assertThat(cluster.jobStatus("j").retryCount()).isZero();
        cluster.eventually(() -> assertThat(workloads.nodesOf("plain")).containsExactly("bad"));
    }

    @Test
    void aDeploymentLosesOnePodToTheNode() {
        cluster.add(node("bad").rejecting("OutOfcpu")).addNodes(3, node -> node);

        workloads.submit("""
                {apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {selector: {matchLabels: {app: web}},
                 template: {metadata: {labels: {app: web}},
                  spec: {schedulerName: volcano, containers: [{name: c, image: i, resources: {requests: {cpu: 1}}}]}}}}""");

        cluster.eventuallyAndConsistently(() -> assertThat(cluster.pods())
                .extracting(pod -> pod.getStatus().getPhase())
                .containsExactlyInAnyOrder("Failed", "Running"));
        List<Pod> rejected =
                cluster.client().pods().withField("spec.nodeName", "bad").list().getItems();
        cluster.awaitEvent(rejected.getFirst().getMetadata().getName(), "RejectedByNode", "node \"bad\" (OutOfcpu");
    }

    @Test
    void aPinnedJobWaitsWithAReasonThatNamesItsNodeAndRunsOnceThatIsFixed() {
        cluster.add(node("bad").rejecting("OutOfcpu"), node("good"));

        workloads.submit(vcjob("j", 2).withSpec(RESTART_WITH_ONE_RETRY).withPodSpec("{'nodeName': 'bad'}"));
        workloads.awaitReason("j", "RejectedByNode");
        assertThat(cluster.jobStatus("j").state().message()).contains("node \"bad\" (OutOfcpu");

        new NodeFaults(cluster).stopRejectingPods("bad");
        cluster.eventually(() -> assertThat(cluster.jobStatus("j").running()).isEqualTo(2));
        assertThat(workloads.nodesOf("j")).containsOnly("bad");
        assertThat(cluster.jobStatus("j").retryCount()).isZero();
    }

    @Test
    void aRejectionThatThePodsSpecCausesSpendsRetries() {
        cluster.add(node("strict").rejecting("SysctlForbidden"));

        workloads.submit(vcjob("j", 1).withSpec(RESTART_WITH_ONE_RETRY).withSpec("{'maxRetry': 2}"));

        workloads.awaitReason("j", "MaxRetryReached");
        assertThat(cluster.jobStatus("j").retryCount()).isEqualTo(2);
    }
}
