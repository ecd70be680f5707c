package io.merapi.e2e.controller;

import static io.merapi.e2e.harness.NodeFixture.node;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.Keys;
import io.merapi.api.crd.Crds;
import io.merapi.api.topology.HyperNode;
import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import io.merapi.sandbox.config.Component;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The node counts of HyperNodes, and their discovery from node labels. */
@EndToEnd
class HyperNodeTest {
    private static final String LABEL_DISCOVERY = """
   {source: label, enabled: true, config: {networkTopologyTypes: {gpu: [{nodeLabel: hall}, {nodeLabel: rack}, {nodeLabel: kubernetes.io/hostname}]}}}""";

    private final Cluster cluster;

    HyperNodeTest(Cluster cluster) {
        this.cluster = cluster;
    }

    private void applyHyperNode(String name, int tier, String type, String selector) {
        cluster.apply("""
    apiVersion: topology.volcano.sh/v1alpha1
    kind: HyperNode
    metadata: {name: %s}
    spec: {tier: %d, members: [{type: %s, selector: {%s}}]}
    """.formatted(name, tier, type, selector));
    }

    private void configure(String sources) {
        cluster.setControllerConf("volcano-controller.conf", "networkTopologyDiscovery: [" + sources + "]");
    }

    /**
     * Waits for exactly these HyperNodes, each given as name=nodeCount. Discovered names are given without their prefix
     * and hash suffix.
     */
    private void awaitCounts(String... counts) {
        cluster.eventually(() -> assertThat(cluster.list(HyperNode.class))
                .map(each -> each.getMetadata().getName().replaceAll("^hypernode-gpu-|-[0-9a-f]{8}$", "") + "="
                        + each.getStatus().nodeCount())
                .containsExactlyInAnyOrder(counts));
    }

    private List<String> versions() {
        return cluster.list(HyperNode.class).stream()
                .map(each -> each.getMetadata().getResourceVersion())
                .toList();
    }

    @Test
    void theCountFollowsNodesAndHyperNodes() {
        applyHyperNode("rack", 1, "Node", "labelMatch: {matchLabels: {rack: r1}}");
        applyHyperNode("hall", 2, "HyperNode", "exactMatch: {name: rack}");
        awaitCounts("rack=0", "hall=0");

        cluster.addNodes(3, node -> node.label("rack", "r1"));
        awaitCounts("rack=3", "hall=3");

        cluster.kubectl("label", "node", "node-0", "rack-").orThrow();
        cluster.kubectl("delete", "node", "node-1").orThrow();
        awaitCounts("rack=1", "hall=1");

        applyHyperNode("rack", 1, "Node", "regexMatch: {pattern: node}");
        awaitCounts("rack=2", "hall=2");
        cluster.kubectl("delete", "hypernode", "rack").orThrow();
        awaitCounts("hall=0");
    }

    @Test
    void discoveryFollowsTheLabelsAndARestartWritesNothing() {
        cluster.addNodes(2, node -> node.label("hall", "h1").label("rack", "r1"))
                .add(node("far").label("hall", "h1").label("rack", "r2"));
        applyHyperNode("mine", 1, "Node", "exactMatch: {name: absent}");
        configure(LABEL_DISCOVERY);
        awaitCounts("tier1-r1=2", "tier1-r2=1", "tier2-h1=3", "mine=0");

        cluster.kubectl("label", "--overwrite", "node", "far", "rack=r1").orThrow();
        awaitCounts("tier1-r1=3", "tier2-h1=3", "mine=0");
        cluster.kubectl("delete", "hypernodes", "--wait=false", "-l", Keys.TOPOLOGY_SOURCE + "=label")
                .orThrow();
        awaitCounts("tier1-r1=3", "tier2-h1=3", "mine=0");

        List<String> before = versions();
        cluster.kill(Component.CONTROLLER);
        cluster.start(Component.CONTROLLER);
        cluster.kubectl("label", "node", "far", "unrelated=yes").orThrow();
        cluster.eventuallyAndConsistently(() -> assertThat(versions()).isEqualTo(before));
    }

    @Test
    void aBadConfigurationLeavesTheLastGoodOneInUse() {
        configure("{source: ufm, enabled: true}, " + LABEL_DISCOVERY);
        cluster.eventually(
                () -> assertThat(cluster.service(Component.CONTROLLER).log())
                        .contains("the source \"ufm\" is not supported"));

        configure(LABEL_DISCOVERY.replace("hall", "rack"));
        cluster.eventually(
                () -> assertThat(cluster.service(Component.CONTROLLER).log())
                        .contains("the last good one stays", "\"rack\" is listed twice"));
        cluster.add(node("a").label("hall", "h1").label("rack", "r1"));

        awaitCounts("tier1-r1=1", "tier2-h1=1");
    }

    @Test
    void theKindMayGoAndComeBack() {
        String absence = "does not serve hypernodes";
        cluster.add(node("a").label("rack", "r1"));
        configure(LABEL_DISCOVERY);
        awaitCounts("tier1-r1=1");
        try {
            cluster.kubectl("delete", "crd", "hypernodes.topology.volcano.sh").orThrow();
            cluster.eventually(() ->
                    assertThat(cluster.service(Component.CONTROLLER).log()).contains(absence));
            cluster.stop(Component.CONTROLLER);
            int logged = cluster.service(Component.CONTROLLER).log().length();
            cluster.start(Component.CONTROLLER);

            cluster.eventuallyAndConsistently(
                    () -> assertThat(cluster.service(Component.CONTROLLER).log().substring(logged))
                            .containsOnlyOnce(absence)
                            .doesNotContain("Cannot write HyperNode", "Cannot watch"));
        } finally {
            cluster.client().resource(Crds.yaml(HyperNode.class)).serverSideApply();
        }
        awaitCounts("tier1-r1=1");
    }
}
