package io.merapi.e2e.cli;

import static io.merapi.e2e.harness.NodeFixture.node;
import static io.merapi.e2e.harness.VcjobBuilder.vcjob;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import io.merapi.e2e.harness.NodeFaults;
import io.merapi.e2e.harness.Workloads;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code why} and {@code doctor} explain a pod that is stuck terminating on an unreachable node. */
@EndToEnd
class LostPodTest {
    @Test
    void whyAndTheDoctorNameThePodTheNodeAndTheRemedy(Cluster cluster, @TempDir Path folder) throws IOException {
        var workloads = new Workloads(cluster.add(node("frail")));
        UserShell shell = UserShell.of(cluster, folder);
        workloads.submit(vcjob("train", 1)
                .withPodSpec(NodeFaults.EVICTED_AT_ONCE)
                .withPodSpec("{'volumes': [{'name': 'data', 'hostPath': {'path': '/mnt/lustre'}}]}"));
        workloads.awaitReason("train", "GangStarted");

        new NodeFaults(cluster).kill("frail");

        workloads.awaitReason("train", "PodLost");
        String remedy = "kubectl taint node frail node.kubernetes.io/out-of-service=nodeshutdown:NoExecute";
        assertThat(shell.run("kubectl merapi why train"))
                .contains("PodLost", "pod train-w-0", "volume \"data\"")
                .containsOnlyOnce(remedy)
                .doesNotContain("by itself");
        assertThat(shell.run("kubectl merapi why pod/train-w-0")).contains("PodLost", "volume \"data\"", remedy);
        assertThat(shell.run("kubectl merapi doctor")).contains("WARNING  pods: 1 is lost", "/train-w-0", remedy);
    }
}
