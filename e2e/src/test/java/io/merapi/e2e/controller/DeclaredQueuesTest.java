package io.merapi.e2e.controller;

import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.gpu.GpuKind;
import io.merapi.api.scheduling.Queue;
import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import org.junit.jupiter.api.Test;

/** The controller applies the Queues and GpuKinds that are listed in its ConfigMap. */
@EndToEnd
class DeclaredQueuesTest {
    private final Cluster cluster;

    DeclaredQueuesTest(Cluster cluster) {
        this.cluster = cluster;
    }

    private void declare(String queues) {
        cluster.setControllerConf("queues.yaml", queues);
    }

    @Test
    void queuesFollowTheirEntriesAndOutliveThem() {
        declare(
                "[{name: child, spec: {parent: team, capability: {cpu: 2}}}, {name: team, labels: {a: b}, spec: {weight: 3}}]");
        cluster.eventually(
                () -> assertThat(cluster.queue("child").getSpec().capability()).containsOnlyKeys("cpu"));
        assertThat(cluster.queue("team").getMetadata().getLabels()).containsEntry("a", "b");
        cluster.patch(Queue.class, "team", "{\"spec\": {\"weight\": 9}}");

        declare("[{name: child, spec: {parent: team}}, {name: team, labels: {a: b}, spec: {weight: 3}}]");
        cluster.eventually(
                () -> assertThat(cluster.queue("child").getSpec().capability()).isEmpty());
        assertThat(cluster.queue("team").getSpec().weight()).isEqualTo(9);

        declare("[{name: team, spec: {weight: 4}}, {name: wrong, spec: {wieght: 1}}]");
        cluster.eventually(() -> {
            assertThat(cluster.queue("team").getSpec().weight()).isEqualTo(4);
            assertThat(cluster.kubectl("events", "-n", "merapi-system", "--for=configmap/merapi-controller-configmap")
                            .stdout())
                    .contains("Queue wrong cannot be applied", "wieght");
        });
        assertThat(cluster.queue("child").isMarkedForDeletion()).isFalse();
    }

    @Test
    void kindsOfGpuAreDeclaredTheSameWay() {
        cluster.setControllerConf(
                "gpu-kinds.yaml", "[{name: arc, spec: {resourceName: gpu.intel.com/xe, memory: 16Gi}}]");

        cluster.eventually(
                () -> assertThat(cluster.get(GpuKind.class, "arc").getStatus().memory())
                        .isEqualTo("16Gi"));
    }
}
