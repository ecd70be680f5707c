package io.merapi.scheduler.queueing;

import io.merapi.scheduler.framework.JobOrderKey;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Collections that each hold the gangs of one user, in the order of their first gangs. The keys are frozen, so a
 * collection keeps its place until it is {@link #set} again.
 */
final class FirstKeyIndex<C> {
    private final Map<UserRank, JobOrderKey> keys = new HashMap<>();
    private final NavigableMap<JobOrderKey, C> sorted;

    FirstKeyIndex(Comparator<JobOrderKey> order) {
        this.sorted = new TreeMap<>(order);
    }

    /** {@code first} is null if the collection is empty. */
    void set(UserRank user, C collection, @Nullable JobOrderKey first) {
        JobOrderKey before = keys.remove(user);
        if (before != null) {
            sorted.remove(before);
        }
        if (first != null) {
            JobOrderKey frozen = first.frozen();
            keys.put(user, frozen);
            sorted.put(frozen, collection);
        }
    }

    /** Only {@link #set} may change this map. */
    NavigableMap<JobOrderKey, C> sorted() {
        return sorted;
    }
}
