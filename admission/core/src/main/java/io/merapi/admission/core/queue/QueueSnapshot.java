package io.merapi.admission.core.queue;

import io.merapi.admission.core.review.MessageText;
import io.merapi.api.Names;
import io.merapi.api.placement.Architectures;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** The queues at one moment. Stored parents may be missing or form a loop, and no walk here is trapped by that. */
public final class QueueSnapshot {
    private final SortedMap<String, QueueValidationFacts> queues = new TreeMap<>();
    private final Map<String, List<QueueValidationFacts>> children = new HashMap<>();

    public QueueSnapshot(Collection<QueueValidationFacts> all) {
        all.forEach(queue -> queues.put(queue.name(), queue));
        for (QueueValidationFacts queue : queues.values()) {
            if (!queue.isRoot() && !queue.parent().equals(queue.name())) {
                children.computeIfAbsent(queue.parent(), _ -> new ArrayList<>()).add(queue);
            }
        }
    }

    /** The tree as it would be with this queue added or replaced. */
    QueueSnapshot with(QueueValidationFacts queue) {
        return new QueueSnapshot(Stream.concat(all().stream(), Stream.of(queue)).toList());
    }

    Collection<QueueValidationFacts> all() {
        return queues.values();
    }

    Optional<QueueValidationFacts> find(String name) {
        return Optional.ofNullable(queues.get(name));
    }

    List<QueueValidationFacts> children(String name) {
        return children.getOrDefault(name, List.of());
    }

    /** What the queue, or else the nearest above it, says. */
    public Architectures architectures(String name) {
        return find(name).stream()
                .flatMap(queue -> lineage(queue).stream())
                .map(QueueValidationFacts::architectures)
                .reduce(Architectures.UNSET, Architectures::or);
    }

    /** Empty if the queue's own affinity leaves it free. */
    public List<String> nodeGroups(String name) {
        return find(name).map(QueueValidationFacts::nodeGroups).orElse(List.of());
    }

    List<String> names(Predicate<QueueValidationFacts> wanted) {
        return all().stream().filter(wanted).map(QueueValidationFacts::name).toList();
    }

    /** The queue and then those above it, nearest first. It stops short of root, of a missing queue, and of a repeat. */
    List<QueueValidationFacts> lineage(QueueValidationFacts queue) {
        var lineage = new LinkedHashMap<String, QueueValidationFacts>();
        QueueValidationFacts next = queue;
        while (next != null && !next.isRoot() && lineage.putIfAbsent(next.name(), next) == null) {
            next = queues.get(next.parent());
        }
        return List.copyOf(lineage.values());
    }

    /** The queues below this one, level by level. A branch ends at, and includes, a queue that is not to be opened. */
    List<List<QueueValidationFacts>> levelsBelow(QueueValidationFacts queue, Predicate<QueueValidationFacts> open) {
        var levels = new ArrayList<List<QueueValidationFacts>>();
        List<QueueValidationFacts> level = children(queue.name());
        while (!level.isEmpty()) {
            levels.add(level);
            level = level.stream()
                    .filter(open)
                    .flatMap(parent -> children(parent.name()).stream())
                    .filter(child -> !child.name().equals(queue.name()))
                    .toList();
        }
        return levels;
    }

    /** Says that a queue does not exist, and which of the candidates could be meant. */
    static String notFoundMessage(String name, List<String> candidates) {
        String hint = Names.didYouMean(name, candidates);
        return "queue " + MessageText.quote(name) + " does not exist"
                + (hint.isEmpty() && !candidates.isEmpty()
                        ? "; create it, or choose from " + MessageText.list(candidates)
                        : hint);
    }
}
