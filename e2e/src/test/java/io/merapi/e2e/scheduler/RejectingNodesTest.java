package io.merapi.e2e.scheduler;

import static io.merapi.e2e.harness.NodeFixture.node;
import static io.merapi.e2e.harness.Vcjob.vcjob;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import io.merapi.e2e.harness.Machines;
import io.merapi.e2e.harness.Scene;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The node named bad is the first choice among equals. */
@EndToEnd
class RejectingNodesTest {
    private static final String GPU = "nvidia.com/gpu";
    private static final String FRAIL =
            "{'maxRetry': 1, 'policies': [{'events': ['PodEvicted', 'PodFailed'], 'action': 'RestartJob'}]}";

    private final Cluster cluster;
    private final Scene scene;

    RejectingNodesTest(Cluster cluster) {
        this.cluster = cluster;
        this.scene = new Scene(cluster);
    }

    @Test
    void aGangWhoseDevicesFailRunsElsewhereAtNoCostAndOtherShapesStillUseTheNode() {
        cluster.add(node("bad").resource(GPU, 1).rejecting("UnexpectedAdmissionError"))
                .addNodes(3, node -> node.resource(GPU, 1));

        scene.submit(vcjob("j", 3).asking(GPU, "1").with(FRAIL));
        cluster.eventually(
                () -> assertThat(cluster.job("j").getStatus().running()).isEqualTo(3));
        scene.submit(vcjob("plain", 1).asking("cpu", "4"));

        assertThat(scene.nodesOf("j")).containsExactlyInAnyOrder("node-0", "node-1", "node-2");
        assertThat(cluster.job("j").getStatus().retryCount()).isZero();
        cluster.eventually(() -> assertThat(scene.nodesOf("plain")).containsExactly("bad"));
    }

    @Test
    void aDeploymentLosesOnePodToTheNode() {
        cluster.add(node("bad").rejecting("OutOfcpu")).addNodes(3, node -> node);

        scene.submit("""
                {apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {selector: {matchLabels: {app: web}},
                 template: {metadata: {labels: {app: web}},
                  spec: {schedulerName: volcano, containers: [{name: c, image: i, resources: {requests: {cpu: 1}}}]}}}}""");

        cluster.steadily(() -> assertThat(cluster.pods())
                .extracting(pod -> pod.getStatus().getPhase())
                .containsExactlyInAnyOrder("Failed", "Running"));
        List<Pod> rejected =
                cluster.client().pods().withField("spec.nodeName", "bad").list().getItems();
        cluster.awaitEvent(rejected.getFirst().getMetadata().getName(), "RejectedByNode", "node \"bad\" (OutOfcpu");
    }

    @Test
    void aPinnedJobWaitsWithAReasonThatNamesItsNodeAndRunsOnceThatIsMended() {
        cluster.add(node("bad").rejecting("OutOfcpu"), node("good"));

        scene.submit(vcjob("j", 2).with(FRAIL).podsWith("{'nodeName': 'bad'}"));
        scene.awaitWaiting("j", "RejectedByNode");
        assertThat(cluster.job("j").getStatus().state().message()).contains("node \"bad\" (OutOfcpu");

        new Machines(cluster).stopRejecting("bad");
        cluster.eventually(
                () -> assertThat(cluster.job("j").getStatus().running()).isEqualTo(2));
        assertThat(scene.nodesOf("j")).containsOnly("bad");
        assertThat(cluster.job("j").getStatus().retryCount()).isZero();
    }

    @Test
    void aRejectionThatThePodsSpecCausesSpendsRetries() {
        cluster.add(node("strict").rejecting("SysctlForbidden"));

        scene.submit(vcjob("j", 1).with(FRAIL).with("{'maxRetry': 2}"));

        scene.awaitWaiting("j", "MaxRetryReached");
        assertThat(cluster.job("j").getStatus().retryCount()).isEqualTo(2);
    }
}
