package io.merapi.scheduler.queueing;

import io.merapi.scheduler.framework.JobOrderKey;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.stream.Stream;

/** A set of waiting gangs in job order. When a user's standing changes, only the user's first gang is sorted again. */
final class GangOrder {
    private final Comparator<JobOrderKey> order;
    private final Map<UserRank, NavigableSet<JobOrderKey>> byUser = new HashMap<>();
    private final FirstKeyIndex<NavigableSet<JobOrderKey>> index;

    GangOrder(Comparator<JobOrderKey> order) {
        this.order = order;
        this.index = new FirstKeyIndex<>(order);
    }

    void add(JobOrderKey key) {
        NavigableSet<JobOrderKey> own = byUser.computeIfAbsent(UserRank.of(key), _ -> new TreeSet<>(order));
        own.add(key);
        if (own.first().gang().equals(key.gang())) {
            index.set(UserRank.of(key), own, key);
        }
    }

    void remove(JobOrderKey key) {
        UserRank user = UserRank.of(key);
        NavigableSet<JobOrderKey> own = byUser.get(user);
        if (own == null) {
            return;
        }
        boolean wasFirst = own.first().gang().equals(key.gang());
        own.remove(key);
        if (wasFirst) {
            index.set(user, own, own.isEmpty() ? null : own.first());
        }
        if (own.isEmpty()) {
            byUser.remove(user);
        }
    }

    void standingChanged(UserRank user) {
        NavigableSet<JobOrderKey> own = byUser.get(user);
        if (own != null) {
            index.set(user, own, own.first());
        }
    }

    boolean isEmpty() {
        return byUser.isEmpty();
    }

    Stream<JobOrderKey> stream() {
        return SortedMerge.of(index.sorted().values(), order);
    }
}
