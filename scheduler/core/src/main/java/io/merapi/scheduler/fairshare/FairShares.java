package io.merapi.scheduler.fairshare;

import static java.util.Objects.requireNonNull;

import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.NodeCache;
import io.merapi.scheduler.cache.Pool;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.framework.DeservedShares;
import io.merapi.scheduler.framework.Framework;
import io.merapi.scheduler.framework.QueueOrderKey;
import io.merapi.scheduler.placement.Placer;
import io.merapi.scheduler.resources.ResourceIndex;
import io.merapi.scheduler.resources.ResourceVector;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.IntPredicate;

/**
 * Each queue's share by weight, at one moment. Each pool is divided among the queues that can use it, except for GPUs,
 * which are divided across all pools.
 */
public final class FairShares implements DeservedShares {
    /** What one queue is guaranteed in one pool, and what it uses and wants there. */
    private record QueuePoolDemand(
            QueueInfo queue, ResourceVector guarantee, ResourceVector used, ResourceVector wanted) {}

    /** A share of {@link JoinedPools} is kept under the first of them. */
    private final Map<QueueInfo, Map<Pool, ResourceVector>> deserved = new HashMap<>();

    private final Map<QueueInfo, List<QueueDeviceDemand>> deviceDemands = new HashMap<>();
    private final boolean deservedFromSpec;
    private final ClusterCache cache;
    private final GpuShares gpus;
    private final JoinedPools joined;

    public FairShares(ClusterCache cache, Framework framework, Placer placer) {
        this(cache, framework, placer, Map.of());
    }

    /** {@code demandWithoutPods} is what queues are taken to want in addition to their known pods. */
    public FairShares(
            ClusterCache cache, Framework framework, Placer placer, Map<QueueInfo, ResourceVector> demandWithoutPods) {
        this.deservedFromSpec = framework.config().usesDeservedFromSpec();
        this.cache = cache;
        this.joined = new JoinedPools(cache);
        cache.queues().all().stream()
                .filter(queue -> !queue.waitingForDevices().isEmpty())
                .forEach(queue -> deviceDemands.put(queue, QueueDeviceDemand.of(queue, cache, framework, placer)));
        this.gpus = new GpuShares(cache, framework, placer, demandWithoutPods, deviceDemands);
        Map<Pool, ResourceVector> capacity = new HashMap<>();
        joined.firstOf(cache.nodes().pools())
                .forEach(pool -> capacity.put(pool, Pool.sum(joined.with(pool), Pool::shareable)));
        Function<Pool, ResourceVector> capacityOf = pool -> capacity.getOrDefault(pool, ResourceVector.NONE);
        Map<Pool, List<QueuePoolDemand>> demands = new HashMap<>();
        for (QueueInfo queue : cache.queues().all()) {
            Map<Pool, ResourceVector> wanted = demandByPool(queue, cache.nodes(), framework, placer);
            deviceDemands.getOrDefault(queue, List.of()).forEach(devices -> devices.addTo(wanted, joined));
            if (demandWithoutPods.containsKey(queue)) {
                joined.firstOf(framework.usablePools(queue, cache.nodes()))
                        .forEach(pool -> wanted.merge(
                                pool,
                                demandWithoutPods.getOrDefault(queue, ResourceVector.NONE),
                                ResourceVector::plus));
            }
            ResourceVector usableCapacity = Pool.sum(wanted.keySet(), capacityOf);
            wanted.forEach((pool, amount) -> demands.computeIfAbsent(pool, _ -> new ArrayList<>())
                    .add(new QueuePoolDemand(
                            queue,
                            guaranteeInPool(queue.guarantee(), capacityOf.apply(pool), usableCapacity),
                            Pool.sum(joined.with(pool), queue::usedIn),
                            queue.capped(amount))));
        }
        demands.forEach((pool, inPool) -> divide(pool, capacityOf.apply(pool), inPool));
    }

    /** For each pool, what the queue uses there plus its pending pods that could go there. */
    private Map<Pool, ResourceVector> demandByPool(
            QueueInfo queue, NodeCache nodeCache, Framework framework, Placer placer) {
        Map<Pool, ResourceVector> wanted = new HashMap<>();
        nodeCache.pools().stream()
                .filter(pool -> !queue.usedIn(pool).isZero())
                .forEach(pool -> wanted.merge(joined.with(pool).getFirst(), queue.usedIn(pool), ResourceVector::plus));
        queue.demand()
                .forEach((waiting, pods) -> waiting.shapes().forEach(shape -> {
                    for (Pool pool : joined.firstOf(placer.pools(shape))) {
                        if (framework.allows(queue, pool) && waiting.access().allows(pool)) {
                            wanted.merge(pool, ResourceVector.NONE.plus(shape.request(), pods), ResourceVector::plus);
                        }
                    }
                }));
        return wanted;
    }

    /** A guarantee is spread over the pools in proportion to their size. */
    private static ResourceVector guaranteeInPool(
            ResourceVector guarantee, ResourceVector capacity, ResourceVector usableCapacity) {
        return ResourceVector.of(
                guarantee.size(),
                resource -> Math.round((double) guarantee.get(resource)
                        * capacity.get(resource)
                        / Math.max(1, usableCapacity.get(resource))));
    }

    private void divide(Pool pool, ResourceVector capacity, List<QueuePoolDemand> demands) {
        Map<QueueInfo, long[]> granted = new HashMap<>();
        demands.forEach(demand -> granted.put(demand.queue(), new long[capacity.size()]));
        capacity.positiveResources()
                .filter(resource -> resource == ResourceIndex.PODS
                        || cache.resources().isOrdinary(resource)
                        || pool.cards().isShared(resource))
                .forEach(resource -> {
                    // If a unit cannot be split between two equal queues, the queue that uses more keeps it, so that
                    // nothing is reclaimed.
                    List<QueuePoolDemand> ranked = demands.stream()
                            .sorted(Comparator.comparingLong(
                                    demand -> -demand.used().get(resource)))
                            .toList();
                    long[] shares = MaxMinFairness.divide(
                            capacity.get(resource),
                            ranked.stream()
                                    .map(demand -> new MaxMinFairness.WeightedDemand(
                                            demand.queue().spec().weight(),
                                            demand.guarantee().get(resource),
                                            demand.wanted().get(resource)))
                                    .toList());
                    for (int rank = 0; rank < shares.length; rank++) {
                        requireNonNull(granted.get(ranked.get(rank).queue()))[resource] = shares[rank];
                    }
                });
        granted.forEach((queue, shares) -> deserved.computeIfAbsent(queue, _ -> new HashMap<>())
                .put(pool, ResourceVector.of(shares.length, resource -> shares[resource])));
    }

    @Override
    public long gpus(QueueInfo queue) {
        return gpus.of(queue);
    }

    @Override
    public long gpus(QueueInfo queue, Pool pool) {
        return gpus.of(queue, pool);
    }

    @Override
    public ResourceVector of(QueueInfo queue, List<Pool> pools) {
        Map<Pool, ResourceVector> byPool = deserved.getOrDefault(queue, Map.of());
        return Pool.sum(joined.firstOf(pools), pool -> byPool.getOrDefault(pool, ResourceVector.NONE));
    }

    @Override
    public ResourceVector usedBy(QueueInfo queue, List<Pool> pools) {
        return Pool.sum(joined.widen(pools), queue::usedIn);
    }

    /**
     * What the queue deserves in total. Under the capacity plugin that is its {@code spec.deserved}. Otherwise it is
     * its share of all pools, capped by its demand and its capability.
     */
    public ResourceVector deserved(QueueInfo queue) {
        if (deservedFromSpec && !queue.deserved().isEmpty()) {
            return ResourceVector.of(
                    Collections.max(queue.deserved().keySet()) + 1,
                    resource -> queue.deserved().getOrDefault(resource, 0L));
        }
        ResourceVector sum = deserved.getOrDefault(queue, Map.of()).values().stream()
                .reduce(ResourceVector.NONE, ResourceVector::plus);
        ResourceVector withoutGpus =
                ResourceVector.of(sum.size(), resource -> cache.resources().isGpu(resource) ? 0 : sum.get(resource));
        ResourceVector requested = deviceDemands.getOrDefault(queue, List.of()).stream()
                .map(QueueDeviceDemand::total)
                .reduce(queue.requested(), ResourceVector::plus);
        return queue.capped(withoutGpus.plus(gpus.byDeviceClass(queue)).min(requested))
                .plus(gpus.byResource(queue));
    }

    /**
     * The queue's order key for a request of these resources in these pools. Its usage of other resources and pools
     * does not count. For a request with GPUs only GPUs count, of all vendors and pools.
     */
    public QueueOrderKey queueOrderKey(QueueInfo queue, ResourceVector requested, List<Pool> pools) {
        if (requested.get(ResourceIndex.ANY_GPU) > 0) {
            long inUse = Pool.sum(cache.nodes().pools(), queue::usedIn).get(ResourceIndex.ANY_GPU);
            return new QueueOrderKey(
                    queue,
                    requested,
                    pools,
                    inUse < gpus(queue),
                    (double) inUse / Math.max(1, cache.nodes().allocatable().get(ResourceIndex.ANY_GPU)));
        }
        ResourceVector share = of(queue, pools);
        ResourceVector used = usedBy(queue, pools);
        IntPredicate compared = resource -> cache.resources().isOrdinary(resource) && requested.get(resource) > 0;
        return new QueueOrderKey(
                queue,
                requested,
                pools,
                requested
                        .positiveResources()
                        .filter(compared)
                        .allMatch(resource -> used.get(resource) < share.get(resource)),
                used.dominantShare(Pool.sum(joined.widen(pools), Pool::shareable), compared));
    }
}
