package io.merapi.scheduler.fairshare;

import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.NodeReservationAccess;
import io.merapi.scheduler.cache.Pool;
import io.merapi.scheduler.cache.WaitingPods;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Joins the pools that differ only in NodeReservations which keep nobody out yet. Waiting pods count in each pool that
 * they could use, so if these were divided apart, planning a window months ahead would change shares and evict pods.
 */
final class JoinedPools {
    /** Each pool's list includes the pool itself. Empty if there are no reservations. */
    private final Map<Pool, List<Pool>> joined = new HashMap<>();

    JoinedPools(ClusterCache cache) {
        if (cache.nodeReservations().inForce().isEmpty()) {
            return;
        }
        Set<String> keepingOut = new HashSet<>();
        cache.nodeReservations().inForce().stream()
                .filter(reservation -> reservation.isActiveAt(cache.now()))
                .forEach(reservation -> keepingOut.add(reservation.name()));
        // Equal accesses are mostly one object, and to hash one takes as long as to read it.
        Set<NodeReservationAccess> seen = Collections.newSetFromMap(new IdentityHashMap<>());
        cache.queues().all().stream()
                .flatMap(queue -> queue.demand().keySet().stream())
                .map(WaitingPods::access)
                .filter(seen::add)
                .forEach(access -> keepingOut.addAll(access.closed().keySet()));
        Map<Pool.Key, List<Pool>> byKey = new HashMap<>();
        for (Pool pool : cache.nodes().pools()) {
            List<Pool> pools = byKey.computeIfAbsent(pool.key().withOnly(keepingOut), _ -> new ArrayList<>());
            pools.add(pool);
            joined.put(pool, pools);
        }
    }

    /** The first of each set of joined pools stands for the set. These are the ones that stand for the given pools. */
    Collection<Pool> firstOf(Collection<Pool> pools) {
        return joined.isEmpty()
                ? pools
                : pools.stream().map(pool -> with(pool).getFirst()).distinct().toList();
    }

    /** The pools, and those that are joined with them. */
    Collection<Pool> widen(Collection<Pool> pools) {
        return joined.isEmpty()
                ? pools
                : firstOf(pools).stream().flatMap(pool -> with(pool).stream()).toList();
    }

    List<Pool> with(Pool pool) {
        return joined.getOrDefault(pool, List.of(pool));
    }
}
