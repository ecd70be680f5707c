package io.merapi.admission.core.queue;

import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.admission.core.ArchitectureAdvice;
import io.merapi.admission.core.ResourceLists;
import io.merapi.admission.core.Settings;
import io.merapi.admission.core.review.Field;
import io.merapi.admission.core.review.Findings;
import io.merapi.admission.core.review.Operation;
import io.merapi.admission.core.review.Review;
import io.merapi.admission.core.review.Words;
import io.merapi.api.IdleSettings;
import io.merapi.api.Keys;
import io.merapi.api.Quantities;
import io.merapi.api.scheduling.QueueState;
import java.math.BigDecimal;
import java.util.List;
import java.util.OptionalInt;
import java.util.function.Function;

/** Judges the creation, update and deletion of a queue. */
public final class QueueRules {
    private static final List<String> STARTING_STATES = List.of(QueueState.OPEN.wire(), QueueState.CLOSED.wire());

    private QueueRules() {}

    /** {@code podsIn} counts the pods that run in a queue. Where it gives nothing, the queue's status is believed. */
    public static Findings check(
            Review review, QueueTree tree, Function<String, OptionalInt> podsIn, Settings settings) {
        var findings = new Findings();
        if (review.operation() == Operation.DELETE) {
            checkDeletion(review.oldObject(), tree, podsIn, settings, findings);
            return findings;
        }
        QueueFacts queue = checkAlone(review.object(), findings);
        QueueFacts old = null;
        if (review.isUpdate()) {
            var before = new Findings();
            old = checkAlone(review.oldObject(), before);
            findings.excuse(before);
        }
        if (old == null || !old.hierarchy().equals(queue.hierarchy())) {
            HierarchyRules.checkPlace(queue, tree, findings);
        }
        if (!queue.isRoot()) {
            TreeRules.check(queue, old, tree, podsIn, settings, findings);
        } else if (old != null && settings.protectsRootQueue()) {
            checkRootUnchanged(queue, old, findings);
        }
        return findings;
    }

    private static QueueFacts checkAlone(JsonNode object, Findings findings) {
        QueueFacts queue = QueueFacts.of(object, findings);
        for (Quota quota : Quota.values()) {
            queue.get(quota).forEach((resource, value) -> checkAmount(quota, resource, value, findings));
        }
        checkOrder(queue, Quota.GUARANTEE, Quota.DESERVED, findings);
        checkOrder(queue, Quota.DESERVED, Quota.CAPABILITY, findings);
        checkOrder(queue, Quota.GUARANTEE, Quota.CAPABILITY, findings);
        if (!queue.state().isEmpty() && !STARTING_STATES.contains(queue.state())) {
            findings.refuseUnlisted(QueueFacts.STATE, queue.state(), STARTING_STATES);
        }
        if (queue.isRoot() && !queue.parent().equals(Keys.ROOT_QUEUE)) {
            findings.refuse(
                    TreeRules.PARENT, Words.quote(queue.parent()) + " must be left out: root is the top of the tree");
        }
        HierarchyRules.checkForm(object, findings);
        checkJobLimit(object, findings);
        ArchitectureAdvice.give(object, _ -> true, findings);
        IdleSettings.QUEUE.warning(object).ifPresent(findings::warn);
        return queue;
    }

    private static void checkJobLimit(JsonNode queue, Findings findings) {
        Field field = Field.ANNOTATIONS.key(Keys.MAX_RUNNING_JOBS);
        JsonNode limit = field.in(queue);
        if (!limit.isMissingNode() && !isCount(limit.asText())) {
            findings.refuse(field, Words.show(limit) + " must be a whole number from 0 to " + Integer.MAX_VALUE);
        }
    }

    private static boolean isCount(String text) {
        return text.matches("[0-9]{1,10}") && Long.parseLong(text) <= Integer.MAX_VALUE;
    }

    private static void checkAmount(Quota quota, String resource, BigDecimal value, Findings findings) {
        Field field = quota.field().key(resource);
        if (value.signum() < 0) {
            findings.refuse(field, ResourceLists.show(resource, value) + " must be 0 or more");
        } else if (ResourceLists.isIndivisible(resource) && !ResourceLists.isWhole(value)) {
            findings.refuse(field, ResourceLists.show(resource, value) + " must be a whole number");
        } else if (quota == Quota.CAPABILITY
                && value.signum() == 0
                && List.of(Quantities.CPU, Quantities.MEMORY).contains(resource)) {
            findings.warn(field, "0 allows none at all; for no limit, leave the resource out");
        }
    }

    private static void checkOrder(QueueFacts queue, Quota lesser, Quota greater, Findings findings) {
        queue.get(lesser).forEach((resource, value) -> {
            BigDecimal limit = queue.get(greater).get(resource);
            if (limit != null && value.compareTo(limit) > 0) {
                findings.refuse(
                        lesser.field().key(resource),
                        "%s must be at most %s, which is %s"
                                .formatted(
                                        ResourceLists.show(resource, value),
                                        greater.field().key(resource),
                                        ResourceLists.show(resource, limit)));
            }
        });
    }

    private static void checkRootUnchanged(QueueFacts root, QueueFacts old, Findings findings) {
        for (Quota quota : Quota.values()) {
            if (!root.agreesWith(old, quota)) {
                findings.refuse(
                        quota.field(),
                        "cannot change on root, which stands for the whole cluster; set it on a queue below");
            }
        }
    }

    private static void checkDeletion(
            JsonNode object,
            QueueTree tree,
            Function<String, OptionalInt> podsIn,
            Settings settings,
            Findings findings) {
        QueueFacts queue = QueueFacts.of(object);
        String subject = "queue " + Words.quote(queue.name());
        if (queue.isRoot() || queue.name().equals(Keys.DEFAULT_QUEUE)) {
            findings.refuse(Field.NAME, subject + " is built in and cannot be deleted");
            return;
        }
        // Deletion cannot be undone, and a child may have come or gone a moment ago.
        findings.requireFreshQueues();
        List<String> children =
                tree.children(queue.name()).stream().map(QueueFacts::name).toList();
        if (!children.isEmpty()) {
            findings.refuse(Field.NAME, subject + " has child queues; first delete or move " + Words.list(children));
        }
        if (!settings.protectsBusyQueues()) {
            return;
        }
        OptionalInt pods = podsIn.apply(queue.name());
        String refusal = "%s still runs %s pod(s); first delete its jobs, or let them finish";
        if (pods.orElse(0) > 0) {
            findings.refuse(Field.NAME, refusal.formatted(subject, pods.getAsInt()));
        } else if (pods.isEmpty()
                && queue.busy()
                && tree.find(queue.name()).orElse(queue).busy()) {
            // The tree is read after the count has timed out, so its status has had time to catch up.
            findings.refuse(
                    QueueFacts.PODS,
                    refusal.formatted(subject, QueueFacts.PODS.in(object).asText()));
        }
    }
}
