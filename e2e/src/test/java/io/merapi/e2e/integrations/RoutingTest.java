package io.merapi.e2e.integrations;

import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.scheduling.PodGroup;
import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import io.merapi.sandbox.config.Component;
import org.junit.jupiter.api.Test;

/** Pods in a namespace that opts in get Merapi's scheduler name from the webhook. */
@EndToEnd
class RoutingTest {
    private final Cluster cluster;
    private final IntegrationFixture fixture;

    RoutingTest(Cluster cluster) {
        this.cluster = cluster;
        this.fixture = IntegrationFixture.create(cluster);
    }

    private void route() {
        cluster.apply(IntegrationFixture.example("routed-namespace.yaml")
                .replace("name: routed", "name: " + cluster.namespace()));
        cluster.eventually(() -> assertThat(schedulerOf("step=probe")).isEqualTo("volcano"));
    }

    private String schedulerOf(String labels) {
        return cluster.client()
                .resource(OperatorPods.of(labels, null).withDefaultScheduler().pod())
                .dryRun()
                .create()
                .getSpec()
                .getSchedulerName();
    }

    @Test
    void aLabelledNamespacesPodsGetTheSchedulerAndItsQueue() {
        fixture.addNode(4);
        assertThat(schedulerOf("step=before")).isEqualTo("default-scheduler");
        route();
        new ReplayedOperator(fixture)
                .scalesPodsTo(1, OperatorPods.of("step=train", null).withDefaultScheduler());

        PodGroup group = fixture.awaitGroupOf("step=train");
        assertThat(group.getSpec().queue()).isEqualTo("team");
        fixture.awaitRunning(group.getMetadata().getName(), 1);
        assertThat(schedulerOf("merapi.io/route-pods=false")).isEqualTo("default-scheduler");
    }

    @Test
    void podsAreStillCreatedWhileAdmissionIsDown() {
        route();
        cluster.stop(Component.ADMISSION);

        assertThat(schedulerOf("step=train")).isEqualTo("default-scheduler");
    }
}
