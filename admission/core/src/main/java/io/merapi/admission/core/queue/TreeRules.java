package io.merapi.admission.core.queue;

import io.merapi.admission.core.ResourceLists;
import io.merapi.admission.core.Settings;
import io.merapi.admission.core.review.Field;
import io.merapi.admission.core.review.Findings;
import io.merapi.admission.core.review.Words;
import io.merapi.api.Keys;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.OptionalInt;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Judges a queue against the tree as it would be after the change. Nothing is measured against root. */
final class TreeRules {
    static final Field PARENT = Field.SPEC.at("parent");

    private final QueueFacts queue;
    private final QueueTree tree;
    private final Findings findings;

    private TreeRules(QueueFacts queue, QueueTree tree, Findings findings) {
        this.queue = queue;
        this.tree = tree;
        this.findings = findings;
    }

    static void check(
            QueueFacts queue,
            @Nullable QueueFacts old,
            QueueTree stored,
            Function<String, OptionalInt> podsIn,
            Settings settings,
            Findings findings) {
        boolean moved = old == null || !old.parent().equals(queue.parent());
        boolean resized = old != null && !Arrays.stream(Quota.values()).allMatch(quota -> queue.agreesWith(old, quota));
        boolean nested = !queue.parent().equals(Keys.ROOT_QUEUE);
        if (!(moved || resized) || (!nested && stored.children(queue.name()).isEmpty())) {
            return;
        }
        // Relatives are often applied together, and even a yes would be unsafe if memory lacked one of them.
        findings.requireFreshQueues();
        var rules = new TreeRules(queue, stored.with(queue), findings);
        if (nested && moved) {
            if (!rules.reachesRoot()) {
                return;
            }
            rules.checkDepth(settings.maxQueueDepth());
            rules.checkParentIsFree(podsIn);
        }
        rules.checkResources();
        if (old != null) {
            var before = new Findings();
            new TreeRules(old, stored.with(old), before).checkResources();
            findings.excuse(before);
        }
    }

    private void checkResources() {
        checkAgainstAncestors();
        checkAgainstDescendants();
    }

    private boolean reachesRoot() {
        List<QueueFacts> lineage = tree.lineage(queue);
        String next = lineage.getLast().parent();
        if (next.equals(Keys.ROOT_QUEUE)) {
            return true;
        }
        String chain = lineage.stream().map(QueueFacts::name).collect(Collectors.joining(" -> ")) + " -> " + next;
        if (next.equals(queue.name()) && lineage.size() == 1) {
            findings.refuse(PARENT, "queue " + Words.quote(next) + " cannot be its own parent");
        } else if (tree.find(next).isPresent()) {
            findings.refuse(PARENT, Words.quote(queue.parent()) + " leads into a cycle: " + chain);
        } else if (lineage.size() == 1) {
            findings.refuse(
                    PARENT,
                    QueueTree.absent(next, tree.names(other -> !other.name().equals(queue.name()))));
        } else {
            findings.refuse(PARENT, "the ancestor " + Words.quote(next) + " does not exist: " + chain);
        }
        return false;
    }

    private void checkDepth(int limit) {
        List<List<QueueFacts>> levels = tree.levelsBelow(queue, _ -> true);
        int depth = tree.lineage(queue).size() + levels.size();
        if (depth > limit) {
            QueueFacts deepest = levels.isEmpty() ? queue : levels.getLast().getFirst();
            findings.refuse(
                    PARENT,
                    "%s would put queue %s %d levels below root; at most %d are allowed"
                            .formatted(Words.quote(queue.parent()), Words.quote(deepest.name()), depth, limit));
        }
    }

    private void checkParentIsFree(Function<String, OptionalInt> podsIn) {
        if (tree.children(queue.parent()).size() > 1) {
            return;
        }
        // The status lags, so the pods are counted before it leads to a refusal.
        if (tree.find(queue.parent()).filter(QueueFacts::busy).isPresent()
                && podsIn.apply(queue.parent()).orElse(1) > 0) {
            findings.refuse(
                    PARENT,
                    "queue " + Words.quote(queue.parent())
                            + " runs pods, and a queue with children takes no work; let them finish first");
        } else if (queue.parent().equals(Keys.DEFAULT_QUEUE)) {
            findings.warn(PARENT, "with a child, \"default\" takes no work, so every job will have to name its queue");
        }
    }

    private void checkAgainstAncestors() {
        List<QueueFacts> ancestors = tree.lineage(queue).stream().skip(1).toList();
        queue.get(Quota.CAPABILITY)
                .forEach((resource, value) -> ancestors.stream()
                        .filter(ancestor -> caps(ancestor, resource))
                        .findFirst()
                        .filter(ancestor -> value.compareTo(ancestor.amount(Quota.CAPABILITY, resource)) > 0)
                        .ifPresent(ancestor -> refuseCapability(resource, "at most", "ancestor", ancestor)));
        if (!ancestors.isEmpty()) {
            checkChildrenFit(ancestors.getFirst());
        }
    }

    private void checkAgainstDescendants() {
        checkChildrenFit(queue);
        queue.get(Quota.CAPABILITY)
                .forEach((resource, value) -> tree.levelsBelow(queue, below -> !caps(below, resource)).stream()
                        .flatMap(List::stream)
                        .max(Comparator.comparing(below -> below.amount(Quota.CAPABILITY, resource)))
                        .filter(largest -> caps(largest, resource)
                                && value.compareTo(largest.amount(Quota.CAPABILITY, resource)) < 0)
                        .ifPresent(largest -> refuseCapability(resource, "at least", "descendant", largest)));
    }

    private static boolean caps(QueueFacts queue, String resource) {
        return queue.amount(Quota.CAPABILITY, resource).signum() > 0;
    }

    private void refuseCapability(String resource, String bound, String relation, QueueFacts relative) {
        findings.refuse(
                Quota.CAPABILITY.field().key(resource),
                "%s must be %s %s, the capability of the %s %s"
                        .formatted(
                                ResourceLists.show(resource, queue.amount(Quota.CAPABILITY, resource)),
                                bound,
                                ResourceLists.show(resource, relative.amount(Quota.CAPABILITY, resource)),
                                relation,
                                Words.quote(relative.name())));
    }

    /** A parent hands down only what it has, so a resource that it leaves out counts as 0. */
    private void checkChildrenFit(QueueFacts parent) {
        for (Quota quota : List.of(Quota.GUARANTEE, Quota.DESERVED)) {
            var sums = new TreeMap<String, BigDecimal>();
            for (QueueFacts child : tree.children(parent.name())) {
                child.get(quota).forEach((resource, value) -> sums.merge(resource, value, BigDecimal::add));
            }
            sums.forEach((resource, sum) -> {
                if (sum.compareTo(parent.amount(quota, resource)) > 0) {
                    findings.refuse(
                            quota.field().key(resource),
                            "the children of %s would have %s in all; that must be at most its own %s, which is %s"
                                    .formatted(
                                            Words.quote(parent.name()),
                                            ResourceLists.show(resource, sum),
                                            quota.word(),
                                            ResourceLists.show(resource, parent.amount(quota, resource))));
                }
            });
        }
    }
}
