package io.merapi.admission.core.queue;

import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.admission.core.review.FieldPath;
import io.merapi.admission.core.review.JsonPatchBuilder;
import io.merapi.admission.core.review.MessageText;
import io.merapi.admission.core.review.ValidationResult;
import io.merapi.api.Keys;
import java.util.List;

/**
 * Defaults and validates volcano.sh/hierarchy and volcano.sh/hierarchy-weights, which place a queue for hierarchical
 * DRF. They are independent of spec.parent.
 */
final class HierarchyAnnotationRules {
    static final FieldPath PATH = FieldPath.ANNOTATIONS.key(Keys.HIERARCHY);
    static final FieldPath WEIGHTS = FieldPath.ANNOTATIONS.key(Keys.HIERARCHY_WEIGHTS);

    private static final int MAX_PARTS = 100;

    private HierarchyAnnotationRules() {}

    static void prependRoot(JsonPatchBuilder patch) {
        String path = PATH.valueIn(patch.patched()).asText("");
        String weights = WEIGHTS.valueIn(patch.patched()).asText("");
        if (!path.isEmpty() && !weights.isEmpty() && !parts(path).getFirst().equals(Keys.ROOT_QUEUE)) {
            patch.set(PATH, Keys.ROOT_QUEUE + "/" + path);
            patch.set(WEIGHTS, "1/" + weights);
        }
    }

    static void checkSyntax(JsonNode queue, ValidationResult result) {
        String path = PATH.valueIn(queue).asText("");
        String weights = WEIGHTS.valueIn(queue).asText("");
        if (path.isEmpty() && weights.isEmpty()) {
            return;
        }
        if (Math.max(parts(path).size(), parts(weights).size()) > MAX_PARTS) {
            result.deny(PATH, "it and its weights may have at most " + MAX_PARTS + " parts");
            return;
        }
        if (parts(path).size() != parts(weights).size()) {
            result.deny(
                    WEIGHTS,
                    "%s must have one weight for each part of the path %s"
                            .formatted(MessageText.quote(weights), MessageText.quote(path)));
        }
        for (String weight : parts(weights)) {
            if (!isPositive(weight)) {
                result.deny(WEIGHTS, "the weight " + MessageText.quote(weight) + " must be a number above 0");
            }
        }
    }

    static void checkIsLeaf(QueueValidationFacts queue, QueueSnapshot queues, ValidationResult result) {
        if (queue.hierarchy().isEmpty()) {
            return;
        }
        List<String> below = queues.names(other -> liesBelow(other, queue));
        if (!below.isEmpty()) {
            result.requireFreshQueues();
            result.deny(
                    PATH,
                    MessageText.quote(queue.hierarchy()) + " must be a leaf, but these queues lie below it: "
                            + MessageText.list(below));
        }
        List<String> above = queues.names(other -> !other.isRoot() && liesBelow(queue, other));
        if (!above.isEmpty()) {
            result.warn(
                    PATH,
                    MessageText.quote(queue.hierarchy()) + " lies below queues that should be leaves: "
                            + MessageText.list(above));
        }
    }

    private static boolean liesBelow(QueueValidationFacts lower, QueueValidationFacts upper) {
        return !lower.name().equals(upper.name())
                && !upper.hierarchy().isEmpty()
                && lower.hierarchy().startsWith(upper.hierarchy() + "/");
    }

    private static List<String> parts(String text) {
        return List.of(text.split("/", MAX_PARTS + 1));
    }

    private static boolean isPositive(String weight) {
        return weight.matches("\\+?(\\d++\\.?\\d*+|\\.\\d++)([eE][+-]?\\d++)?") && Double.parseDouble(weight) > 0;
    }
}
