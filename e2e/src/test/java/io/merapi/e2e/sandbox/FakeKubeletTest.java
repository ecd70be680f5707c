package io.merapi.e2e.sandbox;

import static io.merapi.e2e.harness.NodeFixture.node;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Taint;
import io.fabric8.kubernetes.client.readiness.Readiness;
import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import io.merapi.e2e.harness.NodeFaults;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The sandbox's fake kubelet, against the real API server. */
@EndToEnd
class FakeKubeletTest {
    private final Cluster cluster;

    FakeKubeletTest(Cluster cluster) {
        this.cluster = cluster.add(node("simulated"));
    }

    @Test
    void aNodeIsReadyAndHasOnlyTheTaintsItWasGiven() {
        cluster.add(node("tainted").taint("gpu", "yes", "NoSchedule"));

        assertThat(cluster.kubectl("get", "nodes").stdout()).containsPattern("simulated +Ready");
        assertThat(cluster.get(Node.class, "simulated").getSpec().getTaints()).isEmpty();
        assertThat(cluster.get(Node.class, "tainted").getSpec().getTaints())
                .extracting(Taint::getKey)
                .containsExactly("gpu");
    }

    @Test
    void aPodRunsOnceBound() {
        cluster.apply(pod("p", "", "Never"));
        cluster.bind("p", "simulated");

        cluster.eventuallyAndConsistently(
                () -> assertThat(cluster.kubectl("get", "pods").stdout()).containsPattern("p +2/2 +Running"));
    }

    @ParameterizedTest
    @CsvSource({"Never, 0, Succeeded", "Never, 3, Failed", "OnFailure, 0, Succeeded"})
    void aPodEndsWithItsExitCode(String restartPolicy, int exitCode, String phase) {
        cluster.create(pod("p", "simulated", restartPolicy));
        cluster.endPod("p", exitCode);

        awaitPhase("p", phase);
        assertThat(cluster.pod("p")
                        .getStatus()
                        .getContainerStatuses()
                        .getFirst()
                        .getState()
                        .getTerminated()
                        .getExitCode())
                .isEqualTo(exitCode);
    }

    @Test
    void aFailingContainerIsRestarted() {
        cluster.create(pod("p", "simulated", "OnFailure"));
        cluster.endPod("p", 1);

        cluster.eventually(() -> assertThat(cluster.pod("p")
                        .getStatus()
                        .getContainerStatuses()
                        .getFirst()
                        .getRestartCount())
                .isPositive());
        assertThat(cluster.pod("p").getStatus().getPhase()).isEqualTo("Running");
    }

    @Test
    void aGracefulDeletionFinishes() {
        cluster.create(pod("p", "simulated", "Always"));
        awaitPhase("p", "Running");

        cluster.client().pods().withName("p").delete();

        cluster.eventually(() -> assertThat(cluster.pods()).isEmpty());
    }

    @Test
    void aNodeMadeBySomeoneElseIsLeftAlone() {
        cluster.client().resource(node("foreign").build()).create();
        String spec = cluster.get(Node.class, "foreign").getSpec().toString();
        cluster.create(pod("theirs", "foreign", "Never"));
        cluster.create(pod("ours", "simulated", "Never"));

        awaitPhase("ours", "Running");
        cluster.eventuallyAndConsistently(() -> {
            assertThat(cluster.pod("theirs").getStatus().getPhase()).isEqualTo("Pending");
            assertThat(cluster.get(Node.class, "foreign").getSpec()).hasToString(spec);
            assertThat(cluster.get(Node.class, "foreign").getStatus().getConditions())
                    .isEmpty();
        });
    }

    @Test
    void aDeadNodeIsUnreachableAndConfirmsNothingUntilItComesBack() {
        var nodeFaults = new NodeFaults(cluster);
        cluster.add(node("frail").taint("own", "yes", "NoSchedule"));
        cluster.create(pod("stays", "frail", "Never"));
        cluster.create(pod("goes", "frail", "Never") + """
                  tolerations: [{key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 0}]
                """);
        awaitPhase("stays", "Running");
        awaitPhase("goes", "Running");

        nodeFaults.kill("frail");

        assertThat(cluster.get(Node.class, "frail").getSpec().getTaints())
                .extracting(taint -> taint.getKey() + ":" + taint.getEffect())
                .containsExactly(
                        "own:NoSchedule",
                        "node.kubernetes.io/unreachable:NoSchedule",
                        "node.kubernetes.io/unreachable:NoExecute");
        cluster.eventuallyAndConsistently(() -> {
            assertThat(cluster.pod("goes").isMarkedForDeletion()).isTrue();
            assertThat(cluster.pod("goes").getStatus().getConditions())
                    .anyMatch(condition -> "DeletionByTaintManager".equals(condition.getReason()));
            assertThat(Readiness.isPodReady(cluster.pod("stays"))).isFalse();
        });

        nodeFaults.recover("frail");

        cluster.eventually(() -> assertThat(cluster.pods()).singleElement().matches(Readiness::isPodReady));
        assertThat(cluster.kubectl("get", "nodes").stdout()).containsPattern("frail +Ready");
        assertThat(cluster.get(Node.class, "frail").getSpec().getTaints())
                .extracting(Taint::getKey)
                .containsExactly("own");
    }

    @Test
    void aRejectingNodeFailsPodsWithItsReason() {
        cluster.add(node("full").rejecting("OutOfpods"));

        cluster.create(pod("p", "full", "Always"));

        awaitPhase("p", "Failed");
        assertThat(cluster.kubectl("get", "pods").stdout()).contains("OutOfpods");
    }

    private void awaitPhase(String pod, String phase) {
        cluster.eventually(
                () -> assertThat(cluster.pod(pod).getStatus().getPhase()).isEqualTo(phase));
    }

    private static String pod(String name, String node, String restartPolicy) {
        return """
                apiVersion: v1
                kind: Pod
                metadata: {name: %s}
                spec:
                  nodeName: "%s"
                  restartPolicy: %s
                  initContainers:
                    - {name: setup, image: busybox}
                    - {name: sidecar, image: busybox, restartPolicy: Always}
                  containers:
                    - {name: main, image: busybox}
                """.formatted(name, node, restartPolicy);
    }
}
