package io.merapi.e2e.scheduler;

import static io.merapi.e2e.harness.NodeFixture.node;
import static io.merapi.e2e.harness.Vcjob.vcjob;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.Keys;
import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import io.merapi.e2e.harness.Scene;
import java.util.List;
import org.junit.jupiter.api.Test;

@EndToEnd
class ArrangementTest {
    private final Cluster cluster;
    private final Scene scene;

    ArrangementTest(Cluster cluster) {
        this.cluster = cluster;
        this.scene = new Scene(cluster);
    }

    @Test
    void eachPartitionOfAJobStaysInOneRack() {
        for (String rack : List.of("a", "b")) {
            cluster.add(node(rack + "-big").cpu(2), node(rack + "-small").cpu(1));
            scene.submit(
                    "{apiVersion: topology.volcano.sh/v1alpha1, kind: HyperNode, metadata: {name: %s}, spec: {tier: 1, members: [{type: Node, selector: {regexMatch: {pattern: '^%s-'}}}]}}"
                            .formatted(rack, rack));
        }
        scene.submit(vcjob("wide", 4).with("{'networkTopology': {'highestTierAllowed': 1}}"));
        scene.awaitWaiting("wide", "GangTooLarge");
        scene.submit(
                vcjob("j", 6)
                        .taskWith(
                                "{'partitionPolicy': {'totalPartitions': 2, 'partitionSize': 3, 'minPartitions': 2, 'networkTopology': {'highestTierAllowed': 1}}}"));
        scene.awaitRunning("j", 6);
        assertThat(scene.running("j").stream()
                        .map(pod -> pod.getMetadata().getLabels().get(Keys.PARTITION_ID)
                                + pod.getSpec().getNodeName().charAt(0))
                        .distinct())
                .hasSize(2);
    }

    @Test
    void aGangForOneNodeIsNotSplit() {
        cluster.addNodes(2, node -> node.cpu(2));
        scene.submit(vcjob("j", 3).annotated(Keys.SINGLE_NODE, "true"));
        scene.awaitWaiting("j", "GangTooLarge");
        cluster.add(node("large").cpu(3));
        cluster.eventually(() -> assertThat(scene.nodesOf("j")).containsExactly("large", "large", "large"));
    }

    @Test
    void aGangsPodsKeepApartFromEachOther() {
        cluster.addNodes(2, node -> node.cpu(8));
        scene.submit(vcjob("j", 3).podsWith("""
                {'affinity': {'podAntiAffinity': {'requiredDuringSchedulingIgnoredDuringExecution':
                  [{'topologyKey': 'kubernetes.io/hostname', 'labelSelector': {'matchLabels': {'volcano.sh/job-name': 'j'}}}]}}}"""));
        scene.awaitWaiting("j", "PlacementRules");
        assertThat(scene.running("j")).isEmpty();
        cluster.add(node("third"));
        cluster.eventually(() -> assertThat(scene.nodesOf("j")).hasSize(3).doesNotHaveDuplicates());
    }

    @Test
    void aGangStartsOnlyWhenEachPodHasItsDevice() {
        cluster.addNodes(2, node -> node);
        String slice =
                "{apiVersion: resource.k8s.io/v1, kind: ResourceSlice, metadata: {name: %1$s}, spec: {driver: gpu.example.com, nodeName: %1$s, "
                        + "pool: {name: %1$s, generation: 1, resourceSliceCount: 1}, devices: [{name: card, capacity: {memory: {value: 16Gi}}}]}}";
        scene.submit(
                slice.formatted("node-0"),
                """
                {apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: gpu},
                 spec: {selectors: [{cel: {expression: "device.capacity['gpu.example.com'].memory.isGreaterThan(quantity('8Gi'))"}}]}}""",
                "{apiVersion: resource.k8s.io/v1, kind: ResourceClaimTemplate, metadata: {name: one}, spec: {spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu}}]}}}}",
                vcjob("j", 2).podsWith("{'resourceClaims': [{'name': 'gpu', 'resourceClaimTemplateName': 'one'}]}"));
        scene.awaitWaiting("j", "PlacementRules");
        assertThat(cluster.kubectl("get", "resourceclaims").stdout())
                .contains("pending")
                .doesNotContain("allocated");
        scene.submit(slice.formatted("node-1"));
        cluster.eventually(() -> assertThat(scene.nodesOf("j")).containsExactlyInAnyOrder("node-0", "node-1"));
        assertThat(cluster.kubectl("get", "resourceclaims").stdout())
                .contains("allocated,reserved")
                .doesNotContain("pending");
    }
}
