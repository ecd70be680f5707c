package io.merapi.e2e.harness;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.NodeBuilder;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.TaintBuilder;
import io.merapi.sandbox.kubelet.NodeBehavior;

/** Builds a simulated node, with 4 CPUs and 16Gi by default. */
public final class NodeFixture {
    private final NodeBuilder node;

    private NodeFixture(String name) {
        node = new NodeBuilder().withNewMetadata().withName(name).endMetadata();
    }

    public static NodeFixture node(String name) {
        return new NodeFixture(name).cpu(4).memory("16Gi");
    }

    public NodeFixture cpu(int cores) {
        return resource("cpu", cores);
    }

    public NodeFixture memory(String quantity) {
        return resource("memory", quantity);
    }

    public NodeFixture resource(String name, int count) {
        return resource(name, Integer.toString(count));
    }

    public NodeFixture resource(String name, String quantity) {
        node.editOrNewStatus().addToAllocatable(name, new Quantity(quantity)).endStatus();
        return this;
    }

    public NodeFixture label(String key, String value) {
        node.editMetadata().addToLabels(key, value).endMetadata();
        return this;
    }

    public NodeFixture annotation(String key, String value) {
        node.editMetadata().addToAnnotations(key, value).endMetadata();
        return this;
    }

    public NodeFixture taint(String key, String value, String effect) {
        node.editOrNewSpec()
                .addToTaints(new TaintBuilder()
                        .withKey(key)
                        .withValue(value)
                        .withEffect(effect)
                        .build())
                .endSpec();
        return this;
    }

    /**
     * Makes the node's kubelet reject pods with this reason. OutOfcpu and its like reject the pods that request that
     * resource, UnexpectedAdmissionError those that request a device, and any other reason all pods.
     */
    public NodeFixture rejecting(String reason) {
        node.editMetadata().addToAnnotations(NodeBehavior.REJECT_PODS, reason).endMetadata();
        return this;
    }

    /** The message follows "Pod was rejected: ". */
    public NodeFixture rejecting(String reason, String message) {
        node.editMetadata()
                .addToAnnotations(NodeBehavior.REJECT_MESSAGE, message)
                .endMetadata();
        return rejecting(reason);
    }

    public NodeFixture cordoned() {
        node.editOrNewSpec().withUnschedulable(true).endSpec();
        return this;
    }

    public Node build() {
        return node.build();
    }
}
