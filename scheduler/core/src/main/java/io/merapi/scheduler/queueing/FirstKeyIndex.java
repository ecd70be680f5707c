package io.merapi.scheduler.queueing;

import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Collections that each hold the gangs of one user, in the order of their first gangs. The keys are frozen, so a
 * collection keeps its place until it is {@link #set} again.
 */
final class FirstKeyIndex<K, C> {
    private final Map<UserRank, K> keys = new HashMap<>();
    private final NavigableMap<K, C> sorted;

    private final UnaryOperator<K> freeze;

    /** {@code freeze} copies a key so that it keeps its place when its user's standing changes. */
    FirstKeyIndex(Comparator<K> order, UnaryOperator<K> freeze) {
        this.freeze = freeze;
        this.sorted = new TreeMap<>(order);
    }

    /** {@code first} is null if the collection is empty. */
    void set(UserRank user, C collection, @Nullable K first) {
        K before = keys.remove(user);
        if (before != null) {
            sorted.remove(before);
        }
        if (first != null) {
            K frozen = freeze.apply(first);
            keys.put(user, frozen);
            sorted.put(frozen, collection);
        }
    }

    /** Only {@link #set} may change this map. */
    NavigableMap<K, C> sorted() {
        return sorted;
    }
}
