package io.merapi.admission.core.nodereservation;

import io.merapi.admission.core.nodes.NodeInventory;
import io.merapi.admission.core.queue.QueueSnapshot;
import io.merapi.admission.core.review.AdmissionRequest;
import io.merapi.admission.core.review.FieldPath;
import io.merapi.admission.core.review.ValidationResult;
import io.merapi.api.WireValues;
import io.merapi.api.nodereservation.NodeReservationTerms;
import io.merapi.api.nodereservation.ParsedNodeReservation;
import java.time.Instant;

/** Validates a NodeReservation on create and update. Its queues and nodes may come later, so they are only warned of. */
public final class NodeReservationRules {
    private NodeReservationRules() {}

    public static ValidationResult check(AdmissionRequest request, QueueSnapshot queues, Instant now) {
        var result = new ValidationResult();
        ParsedNodeReservation parsed = parse(request);
        parsed.faults().forEach(fault -> result.deny(fault.toString()));
        NodeReservationTerms terms = parsed.terms();
        if (terms != null) {
            for (String warning : terms.unknownQueueWarnings(queues.names())) {
                // The queue may have been created a moment ago, by the same file.
                result.requireFreshQueues();
                result.warn(FieldPath.SPEC.at("queues"), warning);
            }
            if (!terms.end().isAfter(now)) {
                result.warn(
                        FieldPath.SPEC.at("start"),
                        "it ended at " + WireValues.formatTime(terms.end()) + ", so it has no effect");
            }
        }
        return result;
    }

    public static ValidationResult checkNodes(AdmissionRequest request, NodeInventory inventory) {
        var result = new ValidationResult();
        NodeReservationTerms terms = parse(request).terms();
        if (terms != null
                && inventory.nodes().stream()
                        .noneMatch(node -> terms.selects(node.facts().labels()))) {
            result.warn(NodeReservationTerms.NO_NODE_WARNING);
        }
        return result;
    }

    private static ParsedNodeReservation parse(AdmissionRequest request) {
        return ParsedNodeReservation.ofSpec(request.name(), request.object().path("spec"));
    }
}
