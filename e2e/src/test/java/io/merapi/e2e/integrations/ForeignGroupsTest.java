package io.merapi.e2e.integrations;

import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.Keys;
import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import io.merapi.sandbox.ExtraReplica;
import io.merapi.sandbox.config.Component;
import java.io.IOException;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Pods that use the PodGroup kinds of the coscheduling plugin and of kube-batch. */
@EndToEnd
class ForeignGroupsTest {
    private static final String COSCHEDULING = "podgroups.scheduling.x-k8s.io";

    private final Cluster cluster;
    private final IntegrationFixture fixture;

    ForeignGroupsTest(Cluster cluster) {
        this.cluster = cluster;
        this.fixture = IntegrationFixture.create(cluster);
        fixture.addNode(2);
    }

    @Test
    void coschedulingsGroupsCountFromTheMomentThatTheirCrdIsInstalled() {
        cluster.kubectl("delete", "crd", COSCHEDULING, "--ignore-not-found").orThrow();
        cluster.stop(Component.CONTROLLER);
        cluster.start(Component.CONTROLLER);
        OperatorPods early =
                OperatorPods.of(Keys.COSCHEDULING_GROUP + "=early", null).withRequests("0", null);
        new ReplayedOperator(fixture).scalesPodsTo(1, early);
        fixture.awaitRunning(
                fixture.awaitGroupOf(early.selector()).getMetadata().getName(), 1);

        fixture.submit(IntegrationFixture.example("coscheduling.yaml"));
        fixture.assertStartsAllOrNothing("trio", 3);
        assertThat(cluster.podGroup("trio").getSpec().queue()).isEqualTo("team");

        cluster.kubectl("patch", COSCHEDULING, "trio", "--type=merge", "--patch={\"spec\":{\"minMember\":2}}")
                .orThrow();
        cluster.eventually(
                () -> assertThat(cluster.podGroup("trio").getSpec().minMember()).isEqualTo(2));
    }

    @Test
    void podsThatComeBeforeTheirCoschedulingGroupNameItAndWait() {
        String[] groupAndJob = IntegrationFixture.example("coscheduling.yaml").split("---", -1);
        fixture.ensureCrd("scheduling.x-k8s.io/v1alpha1", "PodGroup");
        fixture.submit(groupAndJob[1]);
        fixture.awaitWaiting("trio", 3, "\"trio\"");

        fixture.submit(groupAndJob[0]);
        fixture.assertStartsAllOrNothing("trio", 3);
    }

    @Test
    void kubeBatchsNameAndGroupsCountWhereTheyAreAskedFor() throws IOException {
        Map<String, String> names = Map.of("MERAPI_SCHEDULER_NAME", "volcano,kube-batch");
        cluster.stop(Component.CONTROLLER);
        cluster.stop(Component.SCHEDULER);
        fixture.submit(IntegrationFixture.example("kube-batch.yaml"));

        try (ExtraReplica _ = ExtraReplica.start(cluster.sandbox(), Component.CONTROLLER, "kube-batch", names);
                ExtraReplica _ = ExtraReplica.start(cluster.sandbox(), Component.SCHEDULER, "kube-batch", names)) {
            fixture.assertStartsAllOrNothing("trio", 3);
            assertThat(cluster.podGroup("trio").getSpec().queue()).isEqualTo("team");
        }
    }
}
