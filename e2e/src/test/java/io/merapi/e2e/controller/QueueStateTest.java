package io.merapi.e2e.controller;

import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.scheduling.PodGroup;
import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import io.merapi.sandbox.config.Component;
import org.junit.jupiter.api.Test;

/** The controller sets the parent and the state of Queues. */
@EndToEnd(without = Component.SCHEDULER)
class QueueStateTest {
    private final Cluster cluster;

    QueueStateTest(Cluster cluster) {
        this.cluster = cluster;
    }

    @Test
    void aNewQueueOpensUnderRoot() {
        addQueue("team", "{}");

        cluster.eventually(
                () -> assertThat(cluster.queue("team").getSpec().parent()).isEqualTo("root"));
        assertThat(cluster.queue("root").getSpec().parent()).isNull();
    }

    @Test
    void aClosingQueueClosesWhenItsLastGroupGoes() {
        addQueue("team", "{}");
        cluster.apply(
                "{apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {name: last}, spec: {queue: team}}");
        cluster.eventually(() -> assertThat(cluster.service(Component.CONTROLLER)
                        .metric("volcano_queue_pod_group_pending_count", "queue_name=\"team\""))
                .isEqualTo(1));

        cluster.queues().setState("team", "Closing");
        cluster.eventuallyAndConsistently(() -> assertThat(state("team")).isEqualTo("Closing"));
        cluster.client().resources(PodGroup.class).withName("last").delete();

        cluster.queues().awaitState("team", "Closed");
    }

    @Test
    void aChildClosesAndReopensWithItsParent() {
        addQueue("lab", "{}");
        addQueue("bench", "{parent: lab}");

        cluster.queues().setState("lab", "Closed");
        cluster.queues().awaitState("bench", "Closed");

        cluster.queues().setState("lab", "Open");
        cluster.queues().awaitState("bench", "Open");
    }

    @Test
    void theMetricsOfAQueueGoWithIt() {
        addQueue("brief", "{}");
        cluster.eventually(() ->
                assertThat(cluster.service(Component.CONTROLLER).metrics()).contains("queue_name=\"brief\""));

        cluster.kubectl("delete", "queue", "brief").orThrow();

        cluster.eventually(() ->
                assertThat(cluster.service(Component.CONTROLLER).metrics()).doesNotContain("queue_name=\"brief\""));
    }

    private void addQueue(String name, String spec) {
        cluster.apply("{apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: %s}, spec: %s}"
                .formatted(name, spec));
        cluster.queues().awaitState(name, "Open");
    }

    private String state(String queue) {
        return cluster.queue(queue).getStatus().state();
    }
}
