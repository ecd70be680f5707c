package io.merapi.admission.core.queue;

import io.merapi.admission.core.config.AdmissionSettings;
import io.merapi.admission.core.review.FieldPath;
import io.merapi.admission.core.review.MessageText;
import io.merapi.admission.core.review.ValidationResult;
import io.merapi.admission.core.sharedrules.ResourceListRules;
import io.merapi.api.Keys;
import io.merapi.api.queuetree.QueueTree;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.OptionalInt;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Validates a queue against its ancestors and descendants, in the tree as it would be after the change. The resources
 * of root set no limit.
 */
final class QueueTreeRules {
    static final FieldPath PARENT = FieldPath.SPEC.at("parent");

    private final QueueValidationFacts queue;
    private final QueueSnapshot queues;
    private final ValidationResult result;

    private QueueTreeRules(QueueValidationFacts queue, QueueSnapshot queues, ValidationResult result) {
        this.queue = queue;
        this.queues = queues;
        this.result = result;
    }

    static void check(
            QueueValidationFacts queue,
            @Nullable QueueValidationFacts old,
            QueueSnapshot stored,
            Function<String, OptionalInt> countRunningPods,
            AdmissionSettings settings,
            ValidationResult result) {
        boolean moved = old == null || !old.parent().equals(queue.parent());
        boolean resized = old != null
                && !Arrays.stream(QueueResourceField.values())
                        .allMatch(resourceList -> queue.hasSameAmounts(old, resourceList));
        boolean nested = !QueueTree.isRoot(queue.parent());
        if (!(moved || resized)
                || (!nested && stored.tree().children(queue.name()).isEmpty())) {
            return;
        }
        // Parents and children are often applied together, so even allowing is unsafe if the cache has missed one of
        // them.
        result.requireFreshQueues();
        var rules = new QueueTreeRules(queue, stored.with(queue), result);
        if (nested && moved) {
            if (!rules.reachesRoot()) {
                return;
            }
            rules.checkDepth(settings.maxQueueDepth());
            rules.checkParentRunsNoPods(countRunningPods);
        }
        rules.checkResources();
        if (old != null) {
            var before = new ValidationResult();
            new QueueTreeRules(old, stored.with(old), before).checkResources();
            result.dropPreexisting(before);
        }
    }

    private void checkResources() {
        checkAgainstAncestors();
        checkAgainstDescendants();
    }

    private boolean reachesRoot() {
        List<QueueValidationFacts> lineage = queues.tree().lineage(queue);
        String next = lineage.getLast().parent();
        if (QueueTree.isRoot(next)) {
            return true;
        }
        String chain =
                lineage.stream().map(QueueValidationFacts::name).collect(Collectors.joining(" -> ")) + " -> " + next;
        if (next.equals(queue.name()) && lineage.size() == 1) {
            result.deny(PARENT, "queue " + MessageText.quote(next) + " cannot be its own parent");
        } else if (queues.tree().find(next).isPresent()) {
            result.deny(PARENT, MessageText.quote(queue.parent()) + " leads into a cycle: " + chain);
        } else if (lineage.size() == 1) {
            result.deny(
                    PARENT,
                    QueueSnapshot.notFoundMessage(
                            next, queues.names(other -> !other.name().equals(queue.name()))));
        } else {
            result.deny(PARENT, "the ancestor " + MessageText.quote(next) + " does not exist: " + chain);
        }
        return false;
    }

    private void checkDepth(int limit) {
        List<List<QueueValidationFacts>> levels = queues.tree().levelsBelow(queue, _ -> true);
        int depth = queues.tree().lineage(queue).size() + levels.size();
        if (depth > limit) {
            QueueValidationFacts deepest =
                    levels.isEmpty() ? queue : levels.getLast().getFirst();
            result.deny(
                    PARENT,
                    "%s would put queue %s %d levels below root; at most %d are allowed"
                            .formatted(
                                    MessageText.quote(queue.parent()),
                                    MessageText.quote(deepest.name()),
                                    depth,
                                    limit));
        }
    }

    private void checkParentRunsNoPods(Function<String, OptionalInt> countRunningPods) {
        if (queues.tree().children(queue.parent()).size() > 1) {
            return;
        }
        // status.allocated lags, so the pods are counted before the request is denied.
        if (queues.tree()
                        .find(queue.parent())
                        .filter(QueueValidationFacts::hasAllocatedPods)
                        .isPresent()
                && countRunningPods.apply(queue.parent()).orElse(1) > 0) {
            result.deny(
                    PARENT,
                    "queue " + MessageText.quote(queue.parent())
                            + " runs pods, and a queue with children takes no work; let them finish first");
        } else if (queue.parent().equals(Keys.DEFAULT_QUEUE)) {
            result.warn(PARENT, "with a child, \"default\" takes no work, so every job will have to name its queue");
        }
    }

    private void checkAgainstAncestors() {
        List<QueueValidationFacts> ancestors =
                queues.tree().lineage(queue).stream().skip(1).toList();
        queue.get(QueueResourceField.CAPABILITY)
                .forEach((resource, value) -> ancestors.stream()
                        .filter(ancestor -> hasCapability(ancestor, resource))
                        .findFirst()
                        .filter(ancestor ->
                                value.compareTo(ancestor.amount(QueueResourceField.CAPABILITY, resource)) > 0)
                        .ifPresent(ancestor -> denyCapability(resource, "at most", "ancestor", ancestor)));
        if (!ancestors.isEmpty()) {
            checkChildrenFit(ancestors.getFirst());
        }
    }

    private void checkAgainstDescendants() {
        checkChildrenFit(queue);
        queue.get(QueueResourceField.CAPABILITY)
                .forEach((resource, value) ->
                        queues.tree().levelsBelow(queue, below -> !hasCapability(below, resource)).stream()
                                .flatMap(List::stream)
                                .max(Comparator.comparing(
                                        below -> below.amount(QueueResourceField.CAPABILITY, resource)))
                                .filter(largest -> hasCapability(largest, resource)
                                        && value.compareTo(largest.amount(QueueResourceField.CAPABILITY, resource)) < 0)
                                .ifPresent(largest -> denyCapability(resource, "at least", "descendant", largest)));
    }

    private static boolean hasCapability(QueueValidationFacts queue, String resource) {
        return queue.amount(QueueResourceField.CAPABILITY, resource).signum() > 0;
    }

    private void denyCapability(String resource, String bound, String relation, QueueValidationFacts relative) {
        result.deny(
                QueueResourceField.CAPABILITY.field().key(resource),
                "%s must be %s %s, the capability of the %s %s"
                        .formatted(
                                ResourceListRules.format(
                                        resource, queue.amount(QueueResourceField.CAPABILITY, resource)),
                                bound,
                                ResourceListRules.format(
                                        resource, relative.amount(QueueResourceField.CAPABILITY, resource)),
                                relation,
                                MessageText.quote(relative.name())));
    }

    /** The children's sum must fit in the parent's amount, which is 0 for a resource that the parent does not list. */
    private void checkChildrenFit(QueueValidationFacts parent) {
        for (QueueResourceField resourceList : List.of(QueueResourceField.GUARANTEE, QueueResourceField.DESERVED)) {
            var sums = new TreeMap<String, BigDecimal>();
            for (QueueValidationFacts child : queues.tree().children(parent.name())) {
                child.get(resourceList).forEach((resource, value) -> sums.merge(resource, value, BigDecimal::add));
            }
            sums.forEach((resource, sum) -> {
                if (sum.compareTo(parent.amount(resourceList, resource)) > 0) {
                    result.deny(
                            resourceList.field().key(resource),
                            "the children of %s would have %s in all; that must be at most its own %s, which is %s"
                                    .formatted(
                                            MessageText.quote(parent.name()),
                                            ResourceListRules.format(resource, sum),
                                            resourceList.fieldName(),
                                            ResourceListRules.format(resource, parent.amount(resourceList, resource))));
                }
            });
        }
    }
}
