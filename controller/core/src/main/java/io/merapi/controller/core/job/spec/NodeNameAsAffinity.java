package io.merapi.controller.core.job.spec;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;

/**
 * A pod that is created with a nodeName starts without any scheduler, and so outside its gang and its queue's limits. A
 * template's nodeName therefore becomes a required node affinity, as in the pods of a DaemonSet.
 */
public final class NodeNameAsAffinity {
    private NodeNameAsAffinity() {}

    /** Returns the template itself if it names no node, and otherwise a copy. */
    public static ObjectNode asAffinity(ObjectNode template) {
        String node = template.at("/spec/nodeName").asText("");
        if (node.isEmpty()) {
            return template;
        }
        ObjectNode copy = template.deepCopy();
        ObjectNode spec = object(copy, "spec");
        spec.remove("nodeName");
        ArrayNode terms = array(
                object(
                        object(object(spec, "affinity"), "nodeAffinity"),
                        "requiredDuringSchedulingIgnoredDuringExecution"),
                "nodeSelectorTerms");
        if (terms.isEmpty()) {
            require(terms.addObject(), node);
        } else {
            // The terms are ORed, so each must require the node. An empty term matches no node, and is left empty.
            for (JsonNode term : terms) {
                if (term instanceof ObjectNode fields
                        && !(term.path("matchExpressions").isEmpty()
                                && term.path("matchFields").isEmpty())) {
                    require(fields, node);
                }
            }
        }
        // A nodeName bypasses cordons and NoSchedule taints, so the pod tolerates those. It does not bypass NoExecute
        // taints, which the kubelet checks.
        array(spec, "tolerations").addObject().put("operator", "Exists").put("effect", "NoSchedule");
        return copy;
    }

    private static void require(ObjectNode term, String node) {
        array(term, "matchFields")
                .addObject()
                .put("key", "metadata.name")
                .put("operator", "In")
                .putArray("values")
                .add(node);
    }

    // Unlike Jackson's own methods, these two replace a value of the wrong type and do not throw. The webhook may never
    // have seen the template.
    private static ObjectNode object(ObjectNode parent, String field) {
        return parent.get(field) instanceof ObjectNode child ? child : parent.putObject(field);
    }

    private static ArrayNode array(ObjectNode parent, String field) {
        return parent.get(field) instanceof ArrayNode child ? child : parent.putArray(field);
    }
}
