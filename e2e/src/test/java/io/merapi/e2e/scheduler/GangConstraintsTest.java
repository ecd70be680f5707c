package io.merapi.e2e.scheduler;

import static io.merapi.e2e.harness.NodeFixture.node;
import static io.merapi.e2e.harness.VcjobBuilder.vcjob;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.Keys;
import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import io.merapi.e2e.harness.Workloads;
import java.util.List;
import org.junit.jupiter.api.Test;

/**
 * Constraints on a gang as a whole: network topology, a single node, anti-affinity among its pods, and DRA devices.
 */
@EndToEnd
class GangConstraintsTest {
    private final Cluster cluster;
    private final Workloads workloads;

    GangConstraintsTest(Cluster cluster) {
        this.cluster = cluster;
        this.workloads = new Workloads(cluster);
    }

    @Test
    void eachPartitionOfAJobStaysInOneRack() {
        for (String rack : List.of("a", "b")) {
            cluster.add(node(rack + "-big").cpu(2), node(rack + "-small").cpu(1));
            workloads.submit(
                    "{apiVersion: topology.volcano.sh/v1alpha1, kind: HyperNode, metadata: {name: %s}, spec: {tier: 1, members: [{type: Node, selector: {regexMatch: {pattern: '^%s-'}}}]}}"
                            .formatted(rack, rack));
        }
        workloads.submit(vcjob("wide", 4).withSpec("{'networkTopology': {'highestTierAllowed': 1}}"));
        workloads.awaitReason("wide", "GangTooLarge");
        workloads.submit(
                vcjob("j", 6)
                        .withTask(
                                "{'partitionPolicy': {'totalPartitions': 2, 'partitionSize': 3, 'minPartitions': 2, 'networkTopology': {'highestTierAllowed': 1}}}"));
        workloads.awaitBound("j", 6);
        assertThat(workloads.boundPods("j").stream()
                        .map(pod -> pod.getMetadata().getLabels().get(Keys.PARTITION_ID)
                                + pod.getSpec().getNodeName().charAt(0))
                        .distinct())
                .hasSize(2);
    }

    @Test
    void aGangForOneNodeIsNotSplit() {
        cluster.addNodes(2, node -> node.cpu(2));
        workloads.submit(vcjob("j", 3).annotation(Keys.SINGLE_NODE, "true"));
        workloads.awaitReason("j", "GangTooLarge");
        cluster.add(node("large").cpu(3));
        cluster.eventually(() -> assertThat(workloads.nodesOf("j")).containsExactly("large", "large", "large"));
    }

    @Test
    void aGangsPodsKeepApartFromEachOther() {
        cluster.addNodes(2, node -> node.cpu(8));
        workloads.submit(vcjob("j", 3).withPodSpec("""
                {'affinity': {'podAntiAffinity': {'requiredDuringSchedulingIgnoredDuringExecution':
                  [{'topologyKey': 'kubernetes.io/hostname', 'labelSelector': {'matchLabels': {'volcano.sh/job-name': 'j'}}}]}}}"""));
        workloads.awaitReason("j", "PlacementRules");
        assertThat(workloads.boundPods("j")).isEmpty();
        cluster.add(node("third"));
        cluster.eventually(() -> assertThat(workloads.nodesOf("j")).hasSize(3).doesNotHaveDuplicates());
    }

    @Test
    void aGangStartsOnlyWhenEachPodHasItsDevice() {
        cluster.addNodes(2, node -> node);
        String slice =
                "{apiVersion: resource.k8s.io/v1, kind: ResourceSlice, metadata: {name: %1$s}, spec: {driver: gpu.example.com, nodeName: %1$s, "
                        + "pool: {name: %1$s, generation: 1, resourceSliceCount: 1}, devices: [{name: card, capacity: {memory: {value: 16Gi}}}]}}";
        workloads.submit(
                slice.formatted("node-0"),
                """
                {apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: gpu},
                 spec: {selectors: [{cel: {expression: "device.capacity['gpu.example.com'].memory.isGreaterThan(quantity('8Gi'))"}}]}}""",
                "{apiVersion: resource.k8s.io/v1, kind: ResourceClaimTemplate, metadata: {name: one}, spec: {spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu}}]}}}}",
                vcjob("j", 2).withPodSpec("{'resourceClaims': [{'name': 'gpu', 'resourceClaimTemplateName': 'one'}]}"));
        workloads.awaitReason("j", "GangTooLarge");
        assertThat(cluster.kubectl("get", "resourceclaims").stdout())
                .contains("pending")
                .doesNotContain("allocated");
        workloads.submit(slice.formatted("node-1"));
        cluster.eventually(() -> assertThat(workloads.nodesOf("j")).containsExactlyInAnyOrder("node-0", "node-1"));
        assertThat(cluster.kubectl("get", "resourceclaims").stdout())
                .contains("allocated,reserved")
                .doesNotContain("pending");
    }
}
