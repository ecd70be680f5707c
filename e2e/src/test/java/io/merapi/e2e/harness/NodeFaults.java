package io.merapi.e2e.harness;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.Node;
import io.merapi.api.Json;
import io.merapi.api.nodefailure.LostPods;
import io.merapi.sandbox.kubelet.NodeBehavior;

/** Makes simulated nodes unreachable or has them reject pods, and undoes that. */
public record NodeFaults(Cluster cluster) {
    /**
     * For {@link VcjobBuilder#withPodSpec}: Kubernetes evicts the pod as soon as its node dies, and its grace period is
     * 1 s.
     */
    public static final String EVICTED_AT_ONCE = """
            {'terminationGracePeriodSeconds': 1,
             'tolerations': [{'key': 'node.kubernetes.io/unreachable', 'operator': 'Exists', 'effect': 'NoExecute', 'tolerationSeconds': 0}]}""";

    /**
     * Stops the node's kubelet, and waits until the node is unreachable. By default, Kubernetes evicts its pods 300 s
     * later.
     */
    public void kill(String node) {
        annotate(node, NodeBehavior.DEAD, "true");
        cluster.eventually(() -> assertThat(cluster.get(Node.class, node)).matches(LostPods::isUnreachable));
    }

    /** Returns once the node is Ready and has lost its unreachable taints. */
    public void recover(String node) {
        annotate(node, NodeBehavior.DEAD, null);
        cluster.eventually(
                () -> assertThat(cluster.get(Node.class, node).getSpec().getTaints())
                        .noneMatch(taint -> taint.getKey().equals("node.kubernetes.io/unreachable")));
    }

    /**
     * Adds the out-of-service taint. Kubernetes' pod garbage collector then deletes the dead node's pods within 20 s.
     */
    public void markOutOfService(String node) {
        cluster.kubectl("taint", "node", node, "node.kubernetes.io/out-of-service=nodeshutdown:NoExecute")
                .orThrow();
    }

    /** See {@link NodeFixture#rejecting}. */
    public void rejectPods(String node, String reason) {
        annotate(node, NodeBehavior.REJECT_PODS, reason);
    }

    public void stopRejectingPods(String node) {
        annotate(node, NodeBehavior.REJECT_PODS, null);
    }

    private void annotate(String node, String key, String value) {
        ObjectNode patch = Json.object();
        patch.withObject("/metadata/annotations").put(key, value);
        cluster.patch(Node.class, node, patch.toString());
    }
}
