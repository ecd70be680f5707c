package io.merapi.e2e.scheduler;

import static io.merapi.e2e.harness.NodeFixture.node;
import static io.merapi.e2e.harness.Scene.queue;
import static io.merapi.e2e.harness.Vcjob.vcjob;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.ResourceQuota;
import io.merapi.api.Keys;
import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import io.merapi.e2e.harness.Scene;
import io.merapi.scheduler.config.SchedulerConfig;
import org.junit.jupiter.api.Test;

@EndToEnd
class ReservationTest {
    private final Cluster cluster;
    private final Scene scene;

    ReservationTest(Cluster cluster) {
        this.cluster = cluster;
        this.scene = new Scene(cluster);
    }

    @Test
    void aStarvingGangGetsNodesThatOnlyAShortJobMayBorrow() {
        cluster.schedulerConf(SchedulerConfig.BUILT_IN + "  - {name: sla, arguments: {sla-waiting-time: 1s}}\n");
        cluster.addNodes(2, node -> node.cpu(1));
        scene.submit(vcjob("long", 1).with("{'runningEstimate': '1h'}"));
        scene.awaitRunning("long", 1);
        scene.submit(vcjob("gang", 2));
        cluster.eventually(
                () -> assertThat(cluster.job("gang").getStatus().state().message())
                        .contains("nodes are reserved for it", "expected to start by"));
        assertThat(scene.groupOf("gang").getMetadata().getAnnotations()).containsKeys(Keys.HOLD, Keys.ESTIMATED_START);
        scene.submit(
                vcjob("unknown", 1),
                vcjob("slow", 1).with("{'runningEstimate': '2h'}"),
                vcjob("quick", 1).with("{'runningEstimate': '10m'}"));
        cluster.steadily(
                () -> assertThat(scene.counts("unknown", "slow", "quick")).containsExactly(0, 0, 1));
        scene.finish("quick");
        scene.awaitRunning("quick", 0);
        scene.finish("long");
        scene.awaitRunning("gang", 2);
    }

    @Test
    void aResourceQuotaAndAJobLimitHoldJobsBackAndSaySo() {
        cluster.schedulerConf(SchedulerConfig.BUILT_IN + "  - name: resourcequota\n");
        cluster.add(node("n").cpu(16));
        scene.submit(
                queue("one", ""),
                "{apiVersion: v1, kind: ResourceQuota, metadata: {name: team}, spec: {hard: {requests.cpu: 4}}}");
        cluster.kubectl("annotate", "queue", "one", Keys.MAX_RUNNING_JOBS + "=1")
                .orThrow();
        cluster.eventually(() -> assertThat(
                        cluster.get(ResourceQuota.class, "team").getStatus().getUsed())
                .isNotEmpty());
        scene.submit(vcjob("first", 2).in("one"));
        scene.awaitRunning("first", 2);
        scene.submit(vcjob("second", 1).in("one"), vcjob("large", 3));
        scene.awaitWaiting("second", "QueueAtJobLimit");
        scene.awaitWaiting("large", "ResourceQuotaSpent");
        scene.finish("first");
        cluster.eventually(() -> assertThat(scene.counts("second", "large")).containsExactly(1, 3));
    }
}
