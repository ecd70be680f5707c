package io.merapi.e2e.scheduler;

import static io.merapi.e2e.harness.NodeFixture.node;
import static io.merapi.e2e.harness.VcjobBuilder.vcjob;
import static io.merapi.e2e.harness.Workloads.queue;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.ResourceQuota;
import io.merapi.api.Keys;
import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import io.merapi.e2e.harness.Workloads;
import io.merapi.scheduler.config.SchedulerConfig;
import org.junit.jupiter.api.Test;

/** Node reservations with backfill, and jobs that wait for a ResourceQuota or a queue's job limit. */
@EndToEnd
class ReservationTest {
    private final Cluster cluster;
    private final Workloads workloads;

    ReservationTest(Cluster cluster) {
        this.cluster = cluster;
        this.workloads = new Workloads(cluster);
    }

    @Test
    void aStarvingGangGetsNodesThatOnlyAShortJobMayBorrow() {
        cluster.setSchedulerConf(SchedulerConfig.BUILT_IN + "  - {name: sla, arguments: {sla-waiting-time: 1s}}\n");
        cluster.addNodes(2, node -> node.cpu(1));
        workloads.submit(vcjob("long", 1).withSpec("{'runningEstimate': '1h'}"));
        workloads.awaitBound("long", 1);
        workloads.submit(vcjob("gang", 2));
        workloads.awaitMessage("gang", "nodes are reserved for it", "expected to start by");
        assertThat(workloads.groupOf("gang").getMetadata().getAnnotations())
                .containsKeys(Keys.HOLD, Keys.ESTIMATED_START);
        workloads.submit(
                vcjob("unknown", 1),
                vcjob("slow", 1).withSpec("{'runningEstimate': '2h'}"),
                vcjob("quick", 1).withSpec("{'runningEstimate': '10m'}"));
        cluster.eventuallyAndConsistently(() ->
                assertThat(workloads.boundCounts("unknown", "slow", "quick")).containsExactly(0, 0, 1));
        workloads.finish("quick");
        workloads.awaitBound("quick", 0);
        workloads.finish("long");
        workloads.awaitBound("gang", 2);
    }

    @Test
    void aResourceQuotaAndAJobLimitHoldJobsBackAndSaySo() {
        cluster.setSchedulerConf(SchedulerConfig.BUILT_IN + "  - name: resourcequota\n");
        cluster.add(node("n").cpu(16));
        workloads.submit(
                queue("one", ""),
                "{apiVersion: v1, kind: ResourceQuota, metadata: {name: team}, spec: {hard: {requests.cpu: 4}}}");
        cluster.kubectl("annotate", "queue", "one", Keys.MAX_RUNNING_JOBS + "=1")
                .orThrow();
        cluster.eventually(() -> assertThat(
                        cluster.get(ResourceQuota.class, "team").getStatus().getUsed())
                .isNotEmpty());
        workloads.submit(vcjob("first", 2).queue("one"));
        workloads.awaitBound("first", 2);
        workloads.submit(vcjob("second", 1).queue("one"), vcjob("large", 3));
        workloads.awaitReason("second", "QueueAtJobLimit");
        workloads.awaitReason("large", "ResourceQuotaSpent");
        workloads.finish("first");
        cluster.eventually(
                () -> assertThat(workloads.boundCounts("second", "large")).containsExactly(1, 3));
    }
}
