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
 * Things that serve some nodes, sorted onto shelves by a label that those nodes must have, so that a node with a volume of its
 * own is not tried against those of all other nodes.
 */
final class NodeLabelIndex<T> {
    private static final String HOSTNAME = "kubernetes.io/hostname";
    private static final Comparator<Requirement> MOST_SELECTIVE = Comparator.comparing(
                    (Requirement test) -> !test.key().equals(HOSTNAME))
            .thenComparing(
                    test -> test.key().equals(VolumeZones.REGION) || test.key().equals(VolumeZones.ZONE))
            .thenComparingInt(test -> test.values().size());

    private final Comparator<T> order;
    private final Function<T, VolumeNodeSelector> nodeSelector;
    private final Map<String, Map<String, NavigableSet<T>>> byLabel = new HashMap<>();
    private final NavigableSet<T> unlabelled;

    NodeLabelIndex(Comparator<T> order, Function<T, VolumeNodeSelector> nodeSelector) {
        this.order = order;
        this.nodeSelector = nodeSelector;
        this.unlabelled = new TreeSet<>(order);
    }

    void add(T item) {
        for (Selector term : nodeSelector.apply(item).terms()) {
            Requirement label = indexKey(term);
            if (label == null) {
                unlabelled.add(item);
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
        unlabelled.remove(item);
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
                .filter(test -> test.operator().equals("In"))
                .min(MOST_SELECTIVE)
                .orElse(null);
    }

    boolean isEmpty() {
        return unlabelled.isEmpty() && byLabel.isEmpty();
    }

    Lookup search(Predicate<T> wanted) {
        return new Lookup(wanted);
    }

    /** Sifts each shelf once, however many nodes share it. It holds only until the shelves change. */
    final class Lookup {
        private final Predicate<T> wanted;
        private final IdentityHashMap<NavigableSet<T>, List<T>> filtered = new IdentityHashMap<>();

        private Lookup(Predicate<T> wanted) {
            this.wanted = wanted;
        }

        /** The first in order that serves the node and is not taken. */
        @Nullable
        T first(NodeFacts node, Collection<T> taken) {
            T best = first(unlabelled, node, taken);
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
                if (!taken.contains(item) && nodeSelector.apply(item).matches(node)) {
                    return item;
                }
            }
            return null;
        }
    }
}
