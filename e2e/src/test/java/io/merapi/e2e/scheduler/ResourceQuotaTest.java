package io.merapi.e2e.scheduler;

import static io.merapi.e2e.harness.NodeFixture.node;
import static io.merapi.e2e.harness.VcjobBuilder.vcjob;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.ResourceQuota;
import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import io.merapi.e2e.harness.Workloads;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Gangs that share a ResourceQuota do not deadlock over it. */
@EndToEnd
class ResourceQuotaTest {
    private final Cluster cluster;
    private final Workloads workloads;

    ResourceQuotaTest(Cluster cluster) {
        this.cluster = cluster;
        this.workloads = new Workloads(cluster);
    }

    @BeforeEach
    void addALargeNode() {
        cluster.add(node("n").cpu(32));
    }

    private void createQuota(String hard) {
        workloads.submit(
                "{apiVersion: v1, kind: ResourceQuota, metadata: {name: team}, spec: {hard: {%s}}}".formatted(hard));
        cluster.eventually(() -> assertThat(
                        cluster.get(ResourceQuota.class, "team").getStatus().getUsed())
                .isNotEmpty());
    }

    /**
     * Waits until one of the jobs runs whole and the other has no pods, ends the first, and waits until the other runs.
     */
    private void runOneAfterTheOther(String a, String b) {
        cluster.eventuallyAndConsistently(() -> {
            assertThat(workloads.boundCounts(a, b)).containsExactlyInAnyOrder(6, 0);
            assertThat(List.of(cluster.podsOf(a).size(), cluster.podsOf(b).size()))
                    .containsExactlyInAnyOrder(6, 0);
        });
        String second = workloads.boundPods(a).isEmpty() ? a : b;
        workloads.awaitReason(second, "ResourceQuotaSpent");
        workloads.finish(second.equals(a) ? b : a);
        workloads.awaitBound(second, 6);
        assertThat(cluster.jobStatus(second).retryCount()).isZero();
        workloads.finish(second);
    }

    @Test
    void ofTwoGangsThatDoNotFitTogetherOneRunsAndThenTheOther() {
        createQuota("pods: 8");
        for (int round = 0; round < 3; round++) {
            workloads.submit(vcjob("a" + round, 6), vcjob("b" + round, 6));
            runOneAfterTheOther("a" + round, "b" + round);
        }
    }

    @Test
    void gangsThatSplitAQuotaThroughALimitRangeGiveTheirPodsBack() {
        workloads.submit(
                "{apiVersion: v1, kind: LimitRange, metadata: {name: d}, spec: {limits: [{type: Container, default: {memory: 1Mi}}]}}");
        createQuota("limits.memory: 5Mi");
        String policy = "{'policies': [{'event': 'PodEvicted', 'action': 'RestartJob'}]}";
        workloads.submit(vcjob("a", 6).withSpec(policy), vcjob("b", 6).withSpec(policy));
        cluster.eventually(() -> assertThat(cluster.pods()).hasSize(5));
        cluster.eventually(() -> assertThat(List.of("a", "b"))
                .anyMatch(job -> cluster.jobStatus(job).state().message().contains("gives back its unbound pods")));
        cluster.patch(ResourceQuota.class, "team", "{\"spec\": {\"hard\": {\"limits.memory\": \"8Mi\"}}}");
        runOneAfterTheOther("a", "b");
    }

    @Test
    void everyRolesMinimumIsCreatedBeforeAnyExtraPod() {
        createQuota("pods: 4");
        workloads.submit("""
                apiVersion: batch.volcano.sh/v1alpha1
                kind: Job
                metadata: {name: j}
                spec:
                  tasks:
                    - {name: worker, replicas: 7, minAvailable: 2, template: {spec: {containers: [{name: c, image: busybox}]}}}
                    - {name: master, replicas: 1, template: {spec: {containers: [{name: c, image: busybox}]}}}""");
        workloads.awaitBound("j", 4);
        assertThat(workloads.boundPods("j"))
                .extracting(pod -> pod.getMetadata().getName())
                .contains("j-master-0");
    }
}
