package io.merapi.sandbox.kubelet;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.Node;
import io.merapi.api.Json;
import io.merapi.api.WireValues;
import io.merapi.api.nodefailure.LostPods;
import io.merapi.client.transport.ApiPath;
import io.merapi.client.transport.Request;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/**
 * Sets the Ready condition and the unreachable taints of a dead node as Kubernetes' node lifecycle controller would,
 * and reverts them when the node recovers. The real controller is disabled in the sandbox, because it would need a
 * heartbeat from every simulated node.
 */
final class FakeNodeLifecycleController {
    /**
     * Marks the nodes that were made unreachable here, so that a condition or taint that a user has set is never
     * undone.
     */
    private static final String DIED_AT = "sandbox.merapi.io/died-at";

    private static final String UNREACHABLE = "node.kubernetes.io/unreachable";

    private FakeNodeLifecycleController() {}

    /**
     * Returns the next write that the node needs. The annotation {@link #DIED_AT} is set first and removed last, so a
     * restart between two writes resumes correctly.
     */
    static Optional<Request> nextWrite(Node node, Instant now) {
        boolean dead = NodeBehavior.hasDeadAnnotation(node);
        boolean marked =
                WireValues.mapOrEmpty(node.getMetadata().getAnnotations()).containsKey(DIED_AT);
        if (marked && dead != LostPods.isUnreachable(node)) {
            return Optional.of(readyConditionPatch(node, dead, now));
        }
        return marked == dead ? Optional.empty() : Optional.of(taintPatch(node, dead, now));
    }

    private static Request readyConditionPatch(Node node, boolean dead, Instant now) {
        ObjectNode patch = patchFor(node);
        patch.putObject("status")
                .putArray("conditions")
                .addObject()
                .put("type", "Ready")
                .put("status", dead ? "Unknown" : "True")
                .put("reason", dead ? "NodeStatusUnknown" : "Simulated")
                .put("message", dead ? "Kubelet stopped posting node status." : null)
                .put("lastTransitionTime", WireValues.formatTime(now));
        return Request.strategicPatch(path(node) + "/status", patch);
    }

    private static Request taintPatch(Node node, boolean dead, Instant now) {
        ObjectNode patch = patchFor(node);
        patch.withObject("/metadata/annotations").put(DIED_AT, dead ? WireValues.formatTime(now) : null);
        ArrayNode taints = patch.putObject("spec").putArray("taints");
        node.getSpec().getTaints().stream()
                .filter(taint -> !UNREACHABLE.equals(taint.getKey()))
                .forEach(taints::addPOJO);
        if (dead) {
            for (String effect : List.of("NoSchedule", "NoExecute")) {
                taints.addObject()
                        .put("key", UNREACHABLE)
                        .put("effect", effect)
                        .put("timeAdded", WireValues.formatTime(now));
            }
        }
        return Request.mergePatch(path(node), patch);
    }

    private static ObjectNode patchFor(Node node) {
        ObjectNode patch = Json.object();
        patch.putObject("metadata").put("resourceVersion", node.getMetadata().getResourceVersion());
        return patch;
    }

    private static String path(Node node) {
        return ApiPath.of(Node.class, null, node.getMetadata().getName());
    }
}
