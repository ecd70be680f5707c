package io.merapi.e2e.scheduler;

import static io.merapi.e2e.harness.NodeFixture.node;
import static io.merapi.e2e.harness.Vcjob.vcjob;
import static io.merapi.sandbox.Component.CONTROLLER;
import static io.merapi.sandbox.Component.SCHEDULER;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.Keys;
import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import io.merapi.e2e.harness.Scene;
import io.merapi.e2e.harness.Veto;
import io.merapi.sandbox.Component;
import io.merapi.sandbox.Patience;
import io.merapi.sandbox.Replica;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

@EndToEnd
class FailoverTest {
    /** So long that only a lease that is given up changes hands. */
    private static final Duration ENDLESS = Duration.ofHours(1);

    private static final Duration BRIEF = Duration.ofSeconds(4);

    private final Cluster cluster;
    private final Scene scene;

    FailoverTest(Cluster cluster) {
        this.cluster = cluster;
        this.scene = new Scene(cluster);
    }

    private Replica replica(Component service, String name, Duration lease) throws IOException {
        cluster.stop(service);
        return Replica.start(
                cluster.sandbox(), service, name, Map.of("MERAPI_LEASE_DURATION", lease.toSeconds() + "s"));
    }

    private long bound(String job) {
        return cluster.client()
                .pods()
                .withLabel(Keys.JOB_NAME, job)
                .withoutField("spec.nodeName", "")
                .list()
                .getItems()
                .size();
    }

    @Test
    void onSigtermTheGangIsBoundWholeAndTheStandbyKnowsOfIt() throws Exception {
        try (var leader = replica(SCHEDULER, "a", ENDLESS);
                var standby = replica(SCHEDULER, "b", BRIEF)) {
            assertThat(List.of(leader.leads(), standby.leads())).containsExactly(true, false);
            scene.submit(vcjob("first", 100), vcjob("second", 1).asking("cpu", "50"));
            scene.awaitWaitingPods("first", 100);
            cluster.add(node("n").cpu(100));
            Patience.upTo(Cluster.TIMEOUT)
                    .pollInterval(Duration.ofMillis(5))
                    .until(() -> cluster.pod("first-w-0").getSpec().getNodeName() != null);

            leader.close();
            assertThat(bound("first")).isEqualTo(100);
            assertThat(standby.log()).doesNotContain("WARN");
            cluster.eventually(() -> assertThat(standby.log()).contains("scheduling"));
            cluster.steadily(() -> assertThat(bound("second")).isZero());
            cluster.add(node("more").cpu(50));
            scene.awaitRunning("second", 1);
        }
    }

    @Test
    void aControllerThatIsKilledIsReplacedAndNoPodWithIt() throws Exception {
        cluster.add(node("n").cpu(4));
        try (var leader = replica(CONTROLLER, "a", BRIEF);
                var standby = replica(CONTROLLER, "b", ENDLESS)) {
            scene.submit(vcjob("old", 2));
            scene.awaitRunning("old", 2);
            String uid = cluster.pod("old-w-0").getMetadata().getUid();
            assertThat(standby.leads()).isFalse();

            leader.process().destroyForcibly().waitFor();
            scene.submit(vcjob("new", 2));
            scene.awaitRunning("new", 2);
            scene.finish("old");

            cluster.eventually(() ->
                    assertThat(cluster.job("old").getStatus().state().phase()).isEqualTo("Completed"));
            assertThat(cluster.pod("old-w-0").getMetadata().getUid()).isEqualTo(uid);
        }
    }

    @Test
    void aLeaderThatCannotRenewStopsBindingAndExitsOnceAnotherHasLed() throws Exception {
        try (var leader = replica(SCHEDULER, "a", BRIEF)) {
            scene.submit(vcjob("j", 2));
            scene.awaitWaitingPods("j", 2);
            try (var _ = new Veto(cluster, "leases", "merapi-scheduler")) {
                cluster.eventually(() -> assertThat(leader.log()).contains(Veto.WORDS));
                cluster.eventually(() -> assertThat(leader.leads()).isFalse());
                cluster.add(node("n").cpu(2));
                cluster.steadily(() -> assertThat(bound("j")).isZero());
            }
            scene.awaitRunning("j", 2);

            cluster.kubectl(
                            "patch",
                            "lease",
                            "merapi-scheduler",
                            "-n",
                            "merapi-system",
                            "-p",
                            "{\"spec\":{\"holderIdentity\":\"other\"}}")
                    .orThrow();
            cluster.eventually(() -> assertThat(leader.process().exitValue()).isEqualTo(1));
            assertThat(leader.log()).contains("was lost, and is now held by \"other\"");
        }
    }
}
