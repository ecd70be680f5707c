package io.merapi.e2e.scheduler;

import static io.merapi.e2e.harness.NodeFixture.node;
import static io.merapi.e2e.harness.VcjobBuilder.vcjob;
import static io.merapi.sandbox.config.Component.CONTROLLER;
import static io.merapi.sandbox.config.Component.SCHEDULER;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.Keys;
import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.DenyPolicy;
import io.merapi.e2e.harness.EndToEnd;
import io.merapi.e2e.harness.Workloads;
import io.merapi.sandbox.ExtraReplica;
import io.merapi.sandbox.config.Component;
import io.merapi.sandbox.host.Await;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Leader election between two replicas of the scheduler or the controller. */
@EndToEnd
class FailoverTest {
    /** So long that the lease cannot expire during a test: the standby takes over only if the leader releases it. */
    private static final Duration LONG_LEASE = Duration.ofHours(1);

    private static final Duration SHORT_LEASE = Duration.ofSeconds(4);

    private final Cluster cluster;
    private final Workloads workloads;

    FailoverTest(Cluster cluster) {
        this.cluster = cluster;
        this.workloads = new Workloads(cluster);
    }

    private ExtraReplica startReplica(Component service, String name, Duration lease) throws IOException {
        cluster.stop(service);
        return ExtraReplica.start(
                cluster.sandbox(), service, name, Map.of("MERAPI_LEASE_DURATION", lease.toSeconds() + "s"));
    }

    private long boundPodCount(String job) {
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
        try (var leader = startReplica(SCHEDULER, "a", LONG_LEASE);
                var standby = startReplica(SCHEDULER, "b", SHORT_LEASE)) {
            assertThat(List.of(leader.isLeader(), standby.isLeader())).containsExactly(true, false);
            workloads.submit(vcjob("first", 100), vcjob("second", 1).limit("cpu", "50"));
            workloads.awaitUnschedulablePods("first", 100);
            cluster.add(node("n").cpu(100));
            Await.atMost(Cluster.TIMEOUT)
                    .pollInterval(Duration.ofMillis(5))
                    .until(() -> cluster.pod("first-w-0").getSpec().getNodeName() != null);

            leader.close();
            assertThat(boundPodCount("first")).isEqualTo(100);
            assertThat(standby.log()).doesNotContain("WARN");
            cluster.eventually(() -> assertThat(standby.log()).contains("scheduling"));
            cluster.eventuallyAndConsistently(
                    () -> assertThat(boundPodCount("second")).isZero());
            cluster.add(node("more").cpu(50));
            workloads.awaitBound("second", 1);
        }
    }

    @Test
    void aControllerThatIsKilledIsReplacedAndNoPodWithIt() throws Exception {
        cluster.add(node("n").cpu(4));
        try (var leader = startReplica(CONTROLLER, "a", SHORT_LEASE);
                var standby = startReplica(CONTROLLER, "b", LONG_LEASE)) {
            workloads.submit(vcjob("old", 2));
            workloads.awaitBound("old", 2);
            String uid = cluster.pod("old-w-0").getMetadata().getUid();
            assertThat(standby.isLeader()).isFalse();

            leader.process().destroyForcibly().waitFor();
            workloads.submit(vcjob("new", 2));
            workloads.awaitBound("new", 2);
            workloads.finish("old");

            workloads.awaitPhase("old", "Completed");
            assertThat(cluster.pod("old-w-0").getMetadata().getUid()).isEqualTo(uid);
        }
    }

    @Test
    void aLeaderThatCannotRenewStopsBindingAndExitsOnceAnotherHasLed() throws Exception {
        try (var leader = startReplica(SCHEDULER, "a", SHORT_LEASE)) {
            workloads.submit(vcjob("j", 2));
            workloads.awaitUnschedulablePods("j", 2);
            try (var _ = new DenyPolicy(cluster, "leases", "merapi-scheduler")) {
                cluster.eventually(() -> assertThat(leader.log()).contains(DenyPolicy.MESSAGE));
                cluster.eventually(() -> assertThat(leader.isLeader()).isFalse());
                cluster.add(node("n").cpu(2));
                cluster.eventuallyAndConsistently(
                        () -> assertThat(boundPodCount("j")).isZero());
            }
            workloads.awaitBound("j", 2);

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
