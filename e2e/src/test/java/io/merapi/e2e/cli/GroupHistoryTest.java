package io.merapi.e2e.cli;

import static io.merapi.e2e.harness.NodeFixture.node;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.api.Keys;
import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import io.merapi.e2e.harness.Workloads;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The history of PodGroups that are not vcjobs', on the real API server, as jobs and why show it. */
@EndToEnd
class GroupHistoryTest {
    private final Cluster cluster;
    private final Workloads workloads;

    GroupHistoryTest(Cluster cluster) {
        this.cluster = cluster;
        this.workloads = new Workloads(cluster);
    }

    /** A PodGroup and its only pod, which needs a whole node and uses all of its grace period. */
    private void submit(String name, String priority) {
        workloads.submit(
                "{apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {name: %s}, spec: {%s minMember: 1}}"
                        .formatted(name, priority),
                """
                {apiVersion: v1, kind: Pod, metadata: {name: %s-0, annotations: {scheduling.k8s.io/group-name: %s,
                   sandbox.merapi.io/ignores-sigterm: "true"}},
                 spec: {%s schedulerName: volcano, restartPolicy: Never, terminationGracePeriodSeconds: 90,
                   containers: [{name: c, image: i, resources: {requests: {cpu: 2}}}]}}""".formatted(name, name, priority));
    }

    private void awaitHistory(String group, String text) {
        cluster.eventually(
                () -> assertThat(cluster.podGroup(group).getMetadata().getAnnotations())
                        .extractingByKey(Keys.HISTORY)
                        .asString()
                        .contains(text));
    }

    /** A pod that has yet to start would be deleted with no grace period. */
    private void awaitRunning(String group) {
        cluster.eventually(() ->
                assertThat(cluster.pod(group + "-0").getStatus().getPhase()).isEqualTo("Running"));
        awaitHistory(group, "to now");
    }

    @Test
    void aPreemptionAndAFailureAreToldAfterThePodsAreGone(@TempDir Path folder) throws IOException {
        UserShell shell = UserShell.of(cluster, folder);
        cluster.useHomelabSchedulerConf();
        cluster.add(node("n").cpu(2));
        workloads.submit(Workloads.HIGH_PRIORITY_CLASS);
        submit("low", "");
        awaitRunning("low");

        submit("urgent", "priorityClassName: high,");
        awaitHistory("low", "Preempted: preempted by podgroup/urgent");
        assertThat(shell.run("kubectl merapi jobs"))
                .containsPattern("podgroup/low .* BeingPreempted .* being preempted by podgroup/urgent");
        assertThat(shell.run("kubectl merapi why pod/low-0")).contains("it is being preempted by podgroup/urgent");

        cluster.kubectl("delete", "pod", "low-0", "--force", "--grace-period=0").orThrow();
        awaitRunning("urgent");
        cluster.endPod("urgent-0", 1);
        String failure = "pod urgent-0 on node n failed with exit code 1";
        awaitHistory("urgent", failure);
        cluster.kubectl("delete", "pod", "urgent-0").orThrow();

        assertThat(cluster.podGroup("urgent").getStatus().phase()).isEqualTo("Completed");
        assertThat(shell.run("kubectl merapi jobs")).containsPattern("podgroup/urgent +default +Failed .* " + failure);
        assertThat(shell.json("kubectl merapi jobs").path("histories"))
                .extracting((JsonNode job) -> job.at("/runs/0/cause/kind").asText())
                .containsExactly("Preempted", "Failed");
        assertThat(shell.run("kubectl merapi why podgroup/urgent")).contains("is Failed", failure);
    }
}
