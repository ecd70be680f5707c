package io.merapi.sandbox.kubelet;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.NodeBuilder;
import io.fabric8.kubernetes.api.model.NodeConditionBuilder;
import io.fabric8.kubernetes.api.model.NodeStatus;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.dsl.FieldValidateable.Validation;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import io.merapi.api.Json;
import io.merapi.api.WireValues;
import io.merapi.api.resources.Quantities;
import java.time.Instant;
import java.util.Map;

/** Registers nodes as a kubelet would, with the label that makes {@link FakeKubelet} run their pods. */
public final class SimulatedNodes {
    public static final String LABEL = "sandbox.merapi.io/simulated";

    private SimulatedNodes() {}

    /** Creates a node that has nothing special but its allocatable resources. */
    public static Node register(KubernetesClient client, String name, Map<String, Quantity> allocatable) {
        return register(
                client,
                new NodeBuilder()
                        .withNewMetadata()
                        .withName(name)
                        .endMetadata()
                        .withNewStatus()
                        .withAllocatable(allocatable)
                        .endStatus()
                        .build());
    }

    /**
     * Creates the node, with defaults for what {@code description} omits: the well-known labels, 110 allocatable pods
     * and the Ready condition.
     */
    public static Node register(KubernetesClient client, Node description) {
        Node node = new NodeBuilder(description)
                .editOrNewSpec()
                .endSpec()
                .editOrNewStatus()
                .endStatus()
                .build();
        Map<String, String> labels = node.getMetadata().getLabels();
        labels.put(LABEL, "true");
        labels.putIfAbsent("kubernetes.io/hostname", node.getMetadata().getName());
        labels.putIfAbsent("kubernetes.io/os", "linux");
        labels.putIfAbsent("kubernetes.io/arch", "amd64");

        NodeStatus status = node.getStatus();
        status.getCapacity().forEach(status.getAllocatable()::putIfAbsent);
        status.getAllocatable().putIfAbsent(Quantities.PODS, new Quantity("110"));
        status.getAllocatable().forEach(status.getCapacity()::putIfAbsent);
        if (status.getConditions().stream().noneMatch(condition -> "Ready".equals(condition.getType()))) {
            String now = WireValues.formatTime(Instant.now());
            status.getConditions()
                    .add(new NodeConditionBuilder()
                            .withType("Ready")
                            .withStatus("True")
                            .withReason("Simulated")
                            .withLastHeartbeatTime(now)
                            .withLastTransitionTime(now)
                            .build());
        }

        client.resource(node).fieldValidation(Validation.STRICT).create();
        // The API server taints every new node, and there is no node lifecycle controller to undo that.
        ObjectNode patch = Json.object();
        patch.putObject("spec")
                .set("taints", Json.MAPPER.valueToTree(node.getSpec().getTaints()));
        return client.nodes()
                .withName(node.getMetadata().getName())
                .patch(PatchContext.of(PatchType.JSON_MERGE), patch.toString());
    }
}
