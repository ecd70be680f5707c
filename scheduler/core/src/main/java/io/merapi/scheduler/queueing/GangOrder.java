package io.merapi.scheduler.queueing;

import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** A sorted set of keys of waiting gangs. When a user's standing changes, only the user's first gang is sorted again. */
public final class GangOrder<K> {
    private final Comparator<K> order;
    private final Function<K, UserRank> userOf;
    private final Map<UserRank, NavigableSet<K>> byUser = new HashMap<>();
    private final FirstKeyIndex<K, NavigableSet<K>> index;

    /** {@code freeze} copies a key so that it keeps its place when its user's standing changes. */
    public GangOrder(Comparator<K> order, Function<K, UserRank> userOf, UnaryOperator<K> freeze) {
        this.order = order;
        this.userOf = userOf;
        this.index = new FirstKeyIndex<>(order, freeze);
    }

    public void add(K key) {
        UserRank user = userOf.apply(key);
        NavigableSet<K> own = byUser.computeIfAbsent(user, _ -> new TreeSet<>(order));
        own.add(key);
        if (own.lower(key) == null) {
            index.set(user, own, key);
        }
    }

    public void remove(K key) {
        UserRank user = userOf.apply(key);
        NavigableSet<K> own = byUser.get(user);
        if (own != null && own.remove(key) && own.lower(key) == null) {
            index.set(user, own, own.isEmpty() ? null : own.first());
            if (own.isEmpty()) {
                byUser.remove(user);
            }
        }
    }

    public void standingChanged(UserRank user) {
        NavigableSet<K> own = byUser.get(user);
        if (own != null) {
            index.set(user, own, own.first());
        }
    }

    public boolean isEmpty() {
        return byUser.isEmpty();
    }

    public int users() {
        return byUser.size();
    }

    public Stream<K> stream() {
        return SortedMerge.of(index.sorted().values(), order);
    }
}
