package io.merapi.e2e.scheduler;

import static io.merapi.e2e.harness.NodeFixture.node;
import static io.merapi.e2e.harness.VcjobBuilder.vcjob;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import io.merapi.e2e.harness.Workloads;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Which node a pod is bound to: bin packing, selectors, taints, cordons and other schedulers' pods. */
@EndToEnd
class PlacementTest {
    private final Cluster cluster;
    private final Workloads workloads;

    PlacementTest(Cluster cluster) {
        this.cluster = cluster;
        this.workloads = new Workloads(cluster);
    }

    @Test
    void binpackFillsOneNodeBeforeItOpensTheNext() {
        cluster.addNodes(3, node -> node.cpu(4));
        for (String job : List.of("a", "b", "c")) {
            workloads.submit(vcjob(job, 2));
            workloads.awaitBound(job, 2);
        }
        assertThat(Stream.concat(workloads.nodesOf("a").stream(), workloads.nodesOf("b").stream())
                        .distinct())
                .hasSize(1);
        assertThat(workloads.nodesOf("c").stream().distinct())
                .hasSize(1)
                .doesNotContainAnyElementsOf(workloads.nodesOf("a"));
    }

    @Test
    void selectorsTaintsAndCordonsAreHonoured() {
        cluster.add(
                node("other"),
                node("tainted").label("zone", "east").taint("k", "v", "NoSchedule"),
                node("cordoned").label("zone", "east").cordoned());
        workloads.submit(vcjob("j", 1).nodeSelector("zone", "east"));
        cluster.eventually(
                () -> assertThat(workloads.scheduledCondition("j-w-0").getMessage())
                        .contains("are cordoned", "zone=east", "k=v:NoSchedule"));

        cluster.kubectl("uncordon", "cordoned").orThrow();
        cluster.eventually(() -> assertThat(workloads.nodesOf("j")).containsExactly("cordoned"));
    }

    @Test
    void anotherSchedulersPodUsesCapacityAndIsLeftAlone() {
        cluster.add(node("n").cpu(4));
        String pod =
                "{apiVersion: v1, kind: Pod, metadata: {name: %s}, spec: {%s restartPolicy: Never, containers: [{name: c, image: busybox, resources: {requests: {cpu: 3}}}]}}";
        workloads.submit(pod.formatted("unbound", ""), pod.formatted("bound", "nodeName: \"n\","));
        cluster.eventually(
                () -> assertThat(cluster.pod("bound").getStatus().getPhase()).isEqualTo("Running"));
        workloads.submit(vcjob("j", 2));
        workloads.awaitReason("j", "NotEnoughResources");

        cluster.endPod("bound", 0);
        workloads.awaitBound("j", 2);
        assertThat(cluster.pod("unbound").getSpec().getNodeName()).isNull();
    }
}
