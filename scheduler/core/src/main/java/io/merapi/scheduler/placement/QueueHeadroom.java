package io.merapi.scheduler.placement;

import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.Pool;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.framework.Framework;
import io.merapi.scheduler.resources.ResourceIndex;
import io.merapi.scheduler.resources.ResourceVector;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * How much more a queue may take. Its own and its ancestors' capability, and the unused guarantees of other queues, hold
 * whatever the plugins are.
 */
final class QueueHeadroom {
    /** A limit on one resource. */
    static final class Limit {
        final int resource;
        /** Whose capability this is, or for a guarantee, a queue that it is kept for. */
        final QueueInfo owner;
        /** The pools in which a guarantee is kept. Null for a capability, which counts everywhere. */
        final @Nullable Set<Pool> pools;

        long left;

        private Limit(int resource, QueueInfo owner, @Nullable Set<Pool> pools, long left) {
            this.resource = resource;
            this.owner = owner;
            this.pools = pools;
            this.left = left;
        }

        private boolean countsIn(Pool pool) {
            return pools == null || pools.contains(pool);
        }
    }

    private record UnusedGuarantee(QueueInfo owner, Set<Pool> pools, long amount) {}

    private final List<Limit> limits = new ArrayList<>();
    private @Nullable Limit blockingLimit;

    /** No limits. */
    QueueHeadroom() {}

    QueueHeadroom(QueueInfo queue, ClusterCache cache, Framework framework) {
        List<QueueInfo> lineage = queue.pathToRoot();
        for (QueueInfo owner : lineage) {
            if (owner.overCapability().isPresent()) {
                // Every pod takes one of the resource "pods", so this stops all of them.
                limits.add(new Limit(ResourceIndex.PODS, owner, null, 0));
            }
            owner.capability()
                    .forEach((resource, capability) -> limits.add(new Limit(
                            resource,
                            owner,
                            null,
                            capability
                                    - ResourceVector.sum(
                                            owner.usage().used().get(resource),
                                            owner.reserved().get(resource)))));
        }
        Map<Integer, List<UnusedGuarantee>> guarantees = new TreeMap<>();
        for (QueueInfo other : cache.queues().guaranteed()) {
            if (!lineage.contains(other)) {
                ResourceVector unused = unusedGuarantee(other).excessOver(unusedGuaranteeOfChildren(other));
                unused.positiveResources()
                        .forEach(resource -> guarantees
                                .computeIfAbsent(resource, _ -> new ArrayList<>())
                                .add(locateGuarantee(
                                        other,
                                        resource,
                                        unused.get(resource),
                                        framework.usablePools(other, cache.nodes()))));
            }
        }
        guarantees.forEach((resource, kept) ->
                addGuaranteeLimits(resource, kept, unusedGuarantee(queue).get(resource)));
    }

    private static ResourceVector unusedGuarantee(QueueInfo queue) {
        return queue.guarantee().excessOver(queue.usage().used());
    }

    /** A parent's guarantee includes its children's, so theirs is not kept twice. */
    private static ResourceVector unusedGuaranteeOfChildren(QueueInfo queue) {
        return queue.children().stream()
                .map(child -> unusedGuarantee(child).max(unusedGuaranteeOfChildren(child)))
                .reduce(ResourceVector.NONE, ResourceVector::plus);
    }

    /** Room behind a taint may be of no use to the owner, so it counts only where the rest is not enough. */
    private static UnusedGuarantee locateGuarantee(QueueInfo owner, int resource, long unused, List<Pool> usablePools) {
        List<Pool> untainted =
                usablePools.stream().filter(pool -> !pool.isTainted()).toList();
        List<Pool> pools = Pool.sum(untainted, Pool::shareable).get(resource)
                        >= owner.guarantee().get(resource)
                ? untainted
                : usablePools;
        return new UnusedGuarantee(
                owner,
                Set.copyOf(pools),
                Math.min(unused, Pool.sum(pools, Pool::free).get(resource)));
    }

    /** Any set of pools must keep room for the reserves that lie wholly within it. A queue's own guarantee always comes first. */
    private void addGuaranteeLimits(int resource, List<UnusedGuarantee> guarantees, long ownGuarantee) {
        Set<Set<Pool>> areas = new LinkedHashSet<>();
        guarantees.forEach(guarantee -> areas.add(guarantee.pools()));
        areas.add(areas.stream().flatMap(Set::stream).collect(Collectors.toSet()));
        for (Set<Pool> area : areas) {
            List<UnusedGuarantee> within = guarantees.stream()
                    .filter(guarantee -> guarantee.amount() > 0 && area.containsAll(guarantee.pools()))
                    .toList();
            if (!within.isEmpty()) {
                long spare = Pool.sum(area, Pool::free).get(resource)
                        - within.stream().mapToLong(UnusedGuarantee::amount).reduce(0, ResourceVector::sum);
                limits.add(new Limit(resource, within.getFirst().owner(), area, Math.max(spare, ownGuarantee)));
            }
        }
    }

    /** How many pods of this request may still go into the pool. */
    int podsAllowed(Pool pool, ResourceVector request) {
        long copies = Integer.MAX_VALUE;
        ResourceVector charge = limits.isEmpty() ? request : pool.rates().withDerived(request);
        for (Limit limit : limits) {
            long each = charge.get(limit.resource);
            if (each > 0 && limit.countsIn(pool)) {
                copies = Math.min(copies, Math.max(0, limit.left) / each);
                blockingLimit = limit.left < each ? limit : blockingLimit;
            }
        }
        return (int) copies;
    }

    /** Whether this much could be taken from these pools together. */
    boolean covers(ResourceVector total, Collection<Pool> pools) {
        for (Limit limit : limits) {
            if (total.get(limit.resource) > Math.max(0, limit.left)
                    && pools.stream().allMatch(limit::countsIn)) {
                blockingLimit = limit;
                return false;
            }
        }
        return true;
    }

    /** A negative number of pods gives back. */
    void take(Pool pool, ResourceVector request, int pods) {
        ResourceVector charge = limits.isEmpty() ? request : pool.rates().withDerived(request);
        for (Limit limit : limits) {
            limit.left -= limit.countsIn(pool) ? charge.get(limit.resource) * pods : 0;
        }
    }

    /** The budget that last said no. */
    @Nullable
    Limit blockingLimit() {
        return blockingLimit;
    }
}
