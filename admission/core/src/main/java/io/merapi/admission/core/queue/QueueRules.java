package io.merapi.admission.core.queue;

import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.admission.core.config.AdmissionSettings;
import io.merapi.admission.core.review.AdmissionRequest;
import io.merapi.admission.core.review.FieldPath;
import io.merapi.admission.core.review.MessageText;
import io.merapi.admission.core.review.Operation;
import io.merapi.admission.core.review.ValidationResult;
import io.merapi.admission.core.sharedrules.ArchitectureWarnings;
import io.merapi.admission.core.sharedrules.ResourceListRules;
import io.merapi.api.Keys;
import io.merapi.api.UnimplementedFields;
import io.merapi.api.queuetree.QueueTree;
import io.merapi.api.resources.DeviceResources;
import io.merapi.api.resources.Quantities;
import io.merapi.api.scheduling.QueueState;
import java.math.BigDecimal;
import java.util.List;
import java.util.OptionalInt;
import java.util.function.Function;

/** Validates a Queue on create, update and delete. */
public final class QueueRules {
    private static final List<String> STARTING_STATES = List.of(QueueState.OPEN.wire(), QueueState.CLOSED.wire());

    private QueueRules() {}

    /** If {@code countRunningPods} returns nothing, the queue's status.allocated is used instead. */
    public static ValidationResult check(
            AdmissionRequest request,
            QueueSnapshot queues,
            Function<String, OptionalInt> countRunningPods,
            AdmissionSettings settings) {
        var result = new ValidationResult();
        if (request.operation() == Operation.DELETE) {
            checkDeletion(request.oldObject(), queues, countRunningPods, settings, result);
            return result;
        }
        QueueValidationFacts queue = checkOwnFields(request.object(), result);
        QueueValidationFacts old = null;
        if (request.isUpdate()) {
            var before = new ValidationResult();
            old = checkOwnFields(request.oldObject(), before);
            result.dropPreexisting(before);
        }
        if (old == null || !old.hierarchy().equals(queue.hierarchy())) {
            HierarchyAnnotationRules.checkIsLeaf(queue, queues, result);
        }
        if (!queue.isRoot()) {
            QueueTreeRules.check(queue, old, queues, countRunningPods, settings, result);
        } else if (old != null && settings.protectsRootQueue()) {
            checkRootUnchanged(queue, old, result);
        }
        return result;
    }

    private static QueueValidationFacts checkOwnFields(JsonNode object, ValidationResult result) {
        QueueValidationFacts queue = QueueValidationFacts.of(object, result);
        for (QueueResourceField resourceList : QueueResourceField.values()) {
            queue.get(resourceList).forEach((resource, value) -> checkAmount(resourceList, resource, value, result));
        }
        checkAtMost(queue, QueueResourceField.GUARANTEE, QueueResourceField.DESERVED, result);
        checkAtMost(queue, QueueResourceField.DESERVED, QueueResourceField.CAPABILITY, result);
        checkAtMost(queue, QueueResourceField.GUARANTEE, QueueResourceField.CAPABILITY, result);
        if (!queue.state().isEmpty() && !STARTING_STATES.contains(queue.state())) {
            result.denyUnsupportedValue(QueueValidationFacts.STATE, queue.state(), STARTING_STATES);
        }
        if (queue.isRoot() && !QueueTree.isRoot(queue.parent())) {
            result.deny(
                    QueueTreeRules.PARENT,
                    MessageText.quote(queue.parent()) + " must be left out: root is the top of the tree");
        }
        HierarchyAnnotationRules.checkSyntax(object, result);
        checkJobLimit(object, result);
        ArchitectureWarnings.check(object, _ -> true, result);
        UnimplementedFields.QUEUE.warning(object).ifPresent(result::warn);
        return queue;
    }

    private static void checkJobLimit(JsonNode queue, ValidationResult result) {
        FieldPath field = FieldPath.ANNOTATIONS.key(Keys.MAX_RUNNING_JOBS);
        JsonNode limit = field.valueIn(queue);
        if (!limit.isMissingNode() && !isCount(limit.asText())) {
            result.deny(field, MessageText.describe(limit) + " must be a whole number from 0 to " + Integer.MAX_VALUE);
        }
    }

    private static boolean isCount(String text) {
        return text.matches("[0-9]{1,10}") && Long.parseLong(text) <= Integer.MAX_VALUE;
    }

    private static void checkAmount(
            QueueResourceField resourceList, String resource, BigDecimal value, ValidationResult result) {
        FieldPath field = resourceList.field().key(resource);
        if (value.signum() < 0) {
            result.deny(field, ResourceListRules.format(resource, value) + " must be 0 or more");
        } else if (ResourceListRules.isIndivisible(resource) && !ResourceListRules.isWhole(value)) {
            result.deny(field, ResourceListRules.format(resource, value) + " must be a whole number");
        } else if (resourceList == QueueResourceField.CAPABILITY
                && value.signum() == 0
                && (List.of(Quantities.CPU, Quantities.MEMORY).contains(resource)
                        || DeviceResources.isCount(resource))) {
            result.warn(field, "0 allows none at all; for no limit, leave the resource out");
        }
    }

    private static void checkAtMost(
            QueueValidationFacts queue,
            QueueResourceField lesser,
            QueueResourceField greater,
            ValidationResult result) {
        queue.get(lesser).forEach((resource, value) -> {
            BigDecimal limit = queue.get(greater).get(resource);
            if (limit != null && value.compareTo(limit) > 0) {
                result.deny(
                        lesser.field().key(resource),
                        "%s must be at most %s, which is %s"
                                .formatted(
                                        ResourceListRules.format(resource, value),
                                        greater.field().key(resource),
                                        ResourceListRules.format(resource, limit)));
            }
        });
    }

    private static void checkRootUnchanged(
            QueueValidationFacts root, QueueValidationFacts old, ValidationResult result) {
        for (QueueResourceField resourceList : QueueResourceField.values()) {
            if (!root.hasSameAmounts(old, resourceList)) {
                result.deny(
                        resourceList.field(),
                        "cannot change on root, which stands for the whole cluster; set it on a queue below");
            }
        }
    }

    private static void checkDeletion(
            JsonNode object,
            QueueSnapshot queues,
            Function<String, OptionalInt> countRunningPods,
            AdmissionSettings settings,
            ValidationResult result) {
        QueueValidationFacts queue = QueueValidationFacts.of(object);
        String subject = "queue " + MessageText.quote(queue.name());
        if (queue.isRoot() || queue.name().equals(Keys.DEFAULT_QUEUE)) {
            result.deny(FieldPath.NAME, subject + " is built in and cannot be deleted");
            return;
        }
        // Deletion cannot be undone, and the cache may have missed a child that was just created or deleted.
        result.requireFreshQueues();
        List<String> children = queues.tree().children(queue.name()).stream()
                .map(QueueValidationFacts::name)
                .toList();
        if (!children.isEmpty()) {
            result.deny(
                    FieldPath.NAME, subject + " has child queues; first delete or move " + MessageText.list(children));
        }
        if (!settings.protectsBusyQueues()) {
            return;
        }
        OptionalInt pods = countRunningPods.apply(queue.name());
        String message = "%s still runs %s pod(s); first delete its jobs, or let them finish";
        if (pods.orElse(0) > 0) {
            result.deny(FieldPath.NAME, message.formatted(subject, pods.getAsInt()));
        } else if (pods.isEmpty()
                && queue.hasAllocatedPods()
                && queues.tree().find(queue.name()).orElse(queue).hasAllocatedPods()) {
            // The queues are listed again after the count has timed out, so the status has had time to catch up.
            result.deny(
                    QueueValidationFacts.ALLOCATED_PODS,
                    message.formatted(
                            subject,
                            QueueValidationFacts.ALLOCATED_PODS.valueIn(object).asText()));
        }
    }
}
