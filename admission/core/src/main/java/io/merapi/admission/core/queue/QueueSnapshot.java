package io.merapi.admission.core.queue;

import io.merapi.admission.core.review.MessageText;
import io.merapi.api.Names;
import io.merapi.api.placement.Architectures;
import io.merapi.api.queuetree.QueueTree;
import java.util.Collection;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** An immutable snapshot of all queues, with the settings that a job gets from its queue. */
public final class QueueSnapshot {
    private final QueueTree<QueueValidationFacts> tree;

    public QueueSnapshot(Collection<QueueValidationFacts> queues) {
        this.tree = new QueueTree<>(queues, QueueValidationFacts::name, QueueValidationFacts::parent);
    }

    QueueTree<QueueValidationFacts> tree() {
        return tree;
    }

    /** The snapshot as it would be with this queue added or replaced. */
    QueueSnapshot with(QueueValidationFacts queue) {
        return new QueueSnapshot(
                Stream.concat(tree.all().stream(), Stream.of(queue)).toList());
    }

    /** The queue's architecture annotations. One that is unset is inherited from the nearest ancestor that sets it. */
    public Architectures architectures(String name) {
        return tree.find(name).stream()
                .flatMap(queue -> tree.lineage(queue).stream())
                .map(QueueValidationFacts::architectures)
                .reduce(Architectures.UNSET, Architectures::or);
    }

    /** The node groups in the queue's own affinity, or an empty list if it has none. */
    public List<String> nodeGroups(String name) {
        return tree.find(name).map(QueueValidationFacts::nodeGroups).orElse(List.of());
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
