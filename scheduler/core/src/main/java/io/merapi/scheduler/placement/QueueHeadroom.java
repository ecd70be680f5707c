package io.merapi.scheduler.placement;

import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.DeviceSupply;
import io.merapi.scheduler.cache.Pool;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.cache.Shape;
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
 * How much more a queue may use. It is limited by its own and its ancestors' capability, and by the unused guarantees
 * of other queues. For one gang, the limits on its user come on top. These limits apply under any configuration.
 */
final class QueueHeadroom {
    /** How much of one resource is left under one capability or guarantee. */
    static final class QueueLimit {
        final int resource;
        /** The queue whose capability this is, or one of the queues whose guarantee it is. */
        final QueueInfo owner;
        /** The pools in which a guarantee is kept. Null for a capability, which counts everywhere. */
        final @Nullable Set<Pool> pools;

        long left;

        /** Set if this is a limit on the gang's user, and not on the queue. */
        @Nullable
        UserLimit ofUser;

        private QueueLimit(int resource, QueueInfo owner, @Nullable Set<Pool> pools, long left) {
            this.resource = resource;
            this.owner = owner;
            this.pools = pools;
            this.left = left;
        }

        private boolean countsIn(Pool pool) {
            return pools == null || pools.contains(pool);
        }
    }

    /**
     * The part of a queue's guarantee for one resource that it does not use, and the pools in which that is kept free.
     */
    private record UnusedGuarantee(QueueInfo owner, Set<Pool> pools, long amount) {}

    private final List<QueueLimit> limits = new ArrayList<>();
    private @Nullable QueueLimit blockingLimit;

    /** No limits. */
    QueueHeadroom() {}

    QueueHeadroom(QueueInfo queue, ClusterCache cache, Framework framework) {
        List<QueueInfo> pathToRoot = queue.pathToRoot();
        for (QueueInfo owner : pathToRoot) {
            if (owner.overCapability().isPresent()) {
                // Every pod takes one of the resource "pods", so this stops all of them.
                limits.add(new QueueLimit(ResourceIndex.PODS, owner, null, 0));
            }
            owner.capability()
                    .forEach((resource, capability) -> limits.add(new QueueLimit(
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
            if (!pathToRoot.contains(other)) {
                ResourceVector unused = unusedGuarantee(other).excessOver(unusedGuaranteeOfChildren(other));
                unused.positiveResources()
                        .forEach(resource -> guarantees
                                .computeIfAbsent(resource, _ -> new ArrayList<>())
                                .add(locateGuarantee(
                                        other,
                                        resource,
                                        unused.get(resource),
                                        framework.usablePools(other, cache.nodes()),
                                        cache)));
            }
        }
        guarantees.forEach((resource, kept) ->
                addGuaranteeLimits(resource, kept, unusedGuarantee(queue).get(resource), cache));
    }

    /** Replaces the limits on the user of the gang that is being placed. */
    void limitUser(QueueInfo queue, List<UserLimit> userLimits) {
        limits.removeIf(limit -> limit.ofUser != null);
        for (UserLimit ofUser : userLimits) {
            if (ofUser.resource() != UserLimit.JOBS || ofUser.left() <= 0) {
                var limit = ofUser.resource() == UserLimit.JOBS
                        ? new QueueLimit(ResourceIndex.PODS, queue, null, 0)
                        : new QueueLimit(ofUser.resource(), queue, null, ofUser.left());
                limit.ofUser = ofUser;
                limits.add(limit);
            }
        }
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

    /**
     * Chooses the pools in which a guarantee is kept free. The owner's pods may not tolerate a taint, or may be too long
     * for nodes that drain for a NodeReservation, so such pools are used only if the others are too small.
     */
    private static UnusedGuarantee locateGuarantee(
            QueueInfo owner, int resource, long unused, List<Pool> usablePools, ClusterCache cache) {
        List<Pool> open = usablePools.stream()
                .filter(pool -> !pool.isTainted() && !cache.nodeReservations().isDrainingFor(owner, pool))
                .toList();
        List<Pool> pools = Pool.sum(open, Pool::shareable).get(resource)
                        >= owner.guarantee().get(resource)
                ? open
                : usablePools;
        return new UnusedGuarantee(owner, Set.copyOf(pools), Math.min(unused, free(pools, resource, cache)));
    }

    /**
     * Adds a limit for each set of pools, which must keep enough free for the guarantees that lie wholly within it. The
     * queue may always use its own guarantee.
     */
    private void addGuaranteeLimits(
            int resource, List<UnusedGuarantee> guarantees, long ownGuarantee, ClusterCache cache) {
        Set<Set<Pool>> areas = new LinkedHashSet<>();
        guarantees.forEach(guarantee -> areas.add(guarantee.pools()));
        areas.add(areas.stream().flatMap(Set::stream).collect(Collectors.toSet()));
        for (Set<Pool> area : areas) {
            List<UnusedGuarantee> within = guarantees.stream()
                    .filter(guarantee -> guarantee.amount() > 0 && area.containsAll(guarantee.pools()))
                    .toList();
            if (!within.isEmpty()) {
                long spare = free(area, resource, cache)
                        - within.stream().mapToLong(UnusedGuarantee::amount).reduce(0, ResourceVector::sum);
                limits.add(new QueueLimit(resource, within.getFirst().owner(), area, Math.max(spare, ownGuarantee)));
            }
        }
    }

    private static long free(Collection<Pool> pools, int resource, ClusterCache cache) {
        return cache.resources().isDevice(resource)
                ? DeviceSupply.unused(resource, pools, cache.queues())
                : Pool.sum(pools, Pool::free).get(resource);
    }

    /** Whether any limit is on a resource that DRA devices can count in. */
    boolean limitsDevices(ResourceIndex resources) {
        return limits.stream()
                .anyMatch(limit -> limit.resource == ResourceIndex.ANY_GPU || resources.isDevice(limit.resource));
    }

    /** Whether one such pod in the pool may also be charged this much for its devices. */
    boolean allowsDevices(Pool pool, Shape pod, ResourceVector devices) {
        for (QueueLimit limit : limits) {
            long asked = devices.get(limit.resource);
            if (asked > 0
                    && limit.countsIn(pool)
                    && ResourceVector.sum(asked, pool.mostCharge(pod).get(limit.resource)) > limit.left) {
                blockingLimit = limit;
                return false;
            }
        }
        return true;
    }

    /** How many such pods may still go into the pool. */
    int podsAllowed(Pool pool, Shape pod) {
        long copies = Integer.MAX_VALUE;
        ResourceVector charge = limits.isEmpty() ? ResourceVector.NONE : pool.mostCharge(pod);
        for (QueueLimit limit : limits) {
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
        for (QueueLimit limit : limits) {
            if (total.get(limit.resource) > Math.max(0, limit.left)
                    && pools.stream().allMatch(limit::countsIn)) {
                blockingLimit = limit;
                return false;
            }
        }
        return true;
    }

    /** Counts pods that are each charged this much against the limits. A negative number undoes that. */
    void take(Pool pool, ResourceVector charge, int pods) {
        for (QueueLimit limit : limits) {
            limit.left -= limit.countsIn(pool) ? charge.get(limit.resource) * pods : 0;
        }
    }

    /** The limit that last refused a request. */
    @Nullable
    QueueLimit blockingLimit() {
        return blockingLimit;
    }
}
