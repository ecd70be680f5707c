package io.merapi.scheduler.prebind.volumes;

import io.merapi.api.labels.Requirement;
import io.merapi.api.labels.Selector;
import io.merapi.scheduler.facts.NodeFacts;
import io.merapi.scheduler.facts.volumes.VolumeNodeSelector;
import io.merapi.scheduler.facts.volumes.VolumeZones;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Indexes volumes or storage capacities by a node label that their node selector requires. With one local volume on
 * each of 5,000 nodes, a node is then compared with its own volume only.
 */
final class NodeLabelIndex<T> {
    private static final String HOSTNAME = "kubernetes.io/hostname";
    private static final Comparator<Requirement> MOST_SELECTIVE = Comparator.comparing(
                    (Requirement requirement) -> !requirement.key().equals(HOSTNAME))
            .thenComparing(requirement -> requirement.key().equals(VolumeZones.REGION)
                    || requirement.key().equals(VolumeZones.ZONE))
            .thenComparingInt(requirement -> requirement.values().size());

    private final Comparator<T> order;
    private final Function<T, VolumeNodeSelector> nodeSelector;
    private final Map<String, Map<String, NavigableSet<T>>> byLabel = new HashMap<>();
    private final NavigableSet<T> unindexed;

    NodeLabelIndex(Comparator<T> order, Function<T, VolumeNodeSelector> nodeSelector) {
        this.order = order;
        this.nodeSelector = nodeSelector;
        this.unindexed = new TreeSet<>(order);
    }

    void add(T item) {
        for (Selector term : nodeSelector.apply(item).terms()) {
            Requirement label = indexKey(term);
            if (label == null) {
                unindexed.add(item);
                continue;
            }
            for (String value : label.values()) {
                byLabel.computeIfAbsent(label.key(), _ -> new HashMap<>())
                        .computeIfAbsent(value, _ -> new TreeSet<>(order))
                        .add(item);
            }
        }
    }

    void remove(T item) {
        unindexed.remove(item);
        for (Selector term : nodeSelector.apply(item).terms()) {
            Requirement label = indexKey(term);
            if (label != null) {
                byLabel.computeIfPresent(label.key(), (_, buckets) -> {
                    label.values()
                            .forEach(value -> buckets.computeIfPresent(
                                    value, (_, bucket) -> bucket.remove(item) && bucket.isEmpty() ? null : bucket));
                    return buckets.isEmpty() ? null : buckets;
                });
            }
        }
    }

    private static @Nullable Requirement indexKey(Selector term) {
        return term.requirements().stream()
                .filter(requirement -> requirement.operator().equals("In"))
                .min(MOST_SELECTIVE)
                .orElse(null);
    }

    boolean isEmpty() {
        return unindexed.isEmpty() && byLabel.isEmpty();
    }

    FilteredLookup search(Predicate<T> wanted) {
        return new FilteredLookup(wanted);
    }

    /**
     * A search for wanted items, which filters each bucket of the index once however many nodes share it. Valid only
     * until the index changes.
     */
    final class FilteredLookup {
        private final Predicate<T> wanted;
        private final IdentityHashMap<NavigableSet<T>, List<T>> filtered = new IdentityHashMap<>();

        private FilteredLookup(Predicate<T> wanted) {
            this.wanted = wanted;
        }

        /** The first wanted item, in the index's order, that matches the node and is not taken. */
        @Nullable
        T first(NodeFacts node, Collection<T> taken) {
            T best = first(unindexed, node, taken);
            for (Map.Entry<String, Map<String, NavigableSet<T>>> label : byLabel.entrySet()) {
                T found = first(label.getValue().get(node.labels().get(label.getKey())), node, taken);
                if (found != null && (best == null || order.compare(found, best) < 0)) {
                    best = found;
                }
            }
            return best;
        }

        private @Nullable T first(@Nullable NavigableSet<T> bucket, NodeFacts node, Collection<T> taken) {
            if (bucket == null || bucket.isEmpty()) {
                return null;
            }
            for (T item : filtered.computeIfAbsent(
                    bucket, all -> all.stream().filter(wanted).toList())) {
                if (!taken.contains(item) && nodeSelector.apply(item).matches(node.labels())) {
                    return item;
                }
            }
            return null;
        }
    }
}
