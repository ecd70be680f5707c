package io.merapi.admission.core.queue;

import io.merapi.admission.core.review.MessageText;
import io.merapi.api.Names;
import io.merapi.api.placement.Architectures;
import io.merapi.api.queuepolicy.EffectivePolicy;
import io.merapi.api.queuepolicy.PolicyRules;
import io.merapi.api.queuetree.QueueTree;
import java.math.BigDecimal;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** An immutable snapshot of all queues and their QueuePolicies, with the settings that a job gets from its queue. */
public final class QueueSnapshot {
    private final QueueTree<QueueValidationFacts> tree;

    private final Map<String, PolicyRules> policies;
    /** The labels of the namespace for which queues are suggested. Null if any queue may be. */
    private final @Nullable Map<String, String> namespaceLabels;

    public QueueSnapshot(Collection<QueueValidationFacts> queues) {
        this(queues, List.of());
    }

    public QueueSnapshot(Collection<QueueValidationFacts> queues, Collection<PolicyRules> policies) {
        this.namespaceLabels = null;
        this.policies = new TreeMap<>();
        policies.forEach(policy -> this.policies.put(policy.name(), policy));
        this.tree = new QueueTree<>(queues, QueueValidationFacts::name, QueueValidationFacts::parent);
    }

    private QueueSnapshot(QueueSnapshot all, Map<String, String> namespaceLabels) {
        this.tree = all.tree;
        this.policies = all.policies;
        this.namespaceLabels = namespaceLabels;
    }

    /** The same queues, of which messages suggest only those that a namespace with these labels may use. */
    public QueueSnapshot forNamespace(Map<String, String> labels) {
        return new QueueSnapshot(this, labels);
    }

    boolean maySuggest(String name) {
        return namespaceLabels == null || policy(name).admits(namespaceLabels);
    }

    QueueTree<QueueValidationFacts> tree() {
        return tree;
    }

    /** The snapshot as it would be with this queue added or replaced. */
    QueueSnapshot with(QueueValidationFacts queue) {
        return new QueueSnapshot(
                Stream.concat(tree.all().stream(), Stream.of(queue)).toList(), policies());
    }

    /** Every QueuePolicy, in order of name. Its queue need not exist. */
    public Collection<PolicyRules> policies() {
        return policies.values();
    }

    /** What the QueuePolicies of the queue, of its ancestors and of root add up to. */
    public EffectivePolicy policy(String name) {
        return policies.isEmpty()
                ? EffectivePolicy.NONE
                : EffectivePolicy.of(
                        name,
                        queue -> tree.find(queue)
                                .map(QueueValidationFacts::parent)
                                .orElse(null),
                        policies::get);
    }

    /** The queue's architecture annotations. One that is unset is inherited from the nearest ancestor that sets it. */
    public Architectures architectures(String name) {
        return lineage(name).map(QueueValidationFacts::architectures).reduce(Architectures.UNSET, Architectures::or);
    }

    /** The node groups in the queue's own affinity, or an empty list if it has none. */
    public List<String> nodeGroups(String name) {
        return tree.find(name).map(QueueValidationFacts::nodeGroups).orElse(List.of());
    }

    /** Whether the queue's own affinity and anti-affinity let its pods use the nodes of this group. */
    public boolean allowsNodeGroup(String name, String nodeGroup) {
        return tree.find(name)
                .map(queue -> !queue.forbiddenNodeGroups().contains(nodeGroup)
                        && (queue.nodeGroups().isEmpty() || queue.nodeGroups().contains(nodeGroup)))
                .orElse(true);
    }

    /** The capability for one resource of the queue and of its ancestors, by the name of each that has one. */
    public Map<String, BigDecimal> capabilities(String name, String resource) {
        return lineage(name)
                .filter(queue -> queue.get(QueueResourceField.CAPABILITY).containsKey(resource))
                .collect(Collectors.toMap(
                        QueueValidationFacts::name, queue -> queue.amount(QueueResourceField.CAPABILITY, resource)));
    }

    /** Whether the queue is that other one, or lies below it. */
    public boolean isUnder(String name, String ancestor) {
        return lineage(name).anyMatch(queue -> queue.name().equals(ancestor));
    }

    private Stream<QueueValidationFacts> lineage(String name) {
        return tree.find(name).stream().flatMap(queue -> tree.lineage(queue).stream());
    }

    public List<String> names() {
        return names(_ -> true);
    }

    List<String> names(Predicate<QueueValidationFacts> filter) {
        return tree.all().stream()
                .filter(filter)
                .map(QueueValidationFacts::name)
                .toList();
    }

    /** Says that a queue does not exist, and suggests the candidates that could be meant. */
    static String notFoundMessage(String name, List<String> candidates) {
        String hint = Names.didYouMean(name, candidates);
        return "queue " + MessageText.quote(name) + " does not exist"
                + (hint.isEmpty() && !candidates.isEmpty()
                        ? "; create it, or choose from " + MessageText.list(candidates)
                        : hint);
    }
}
