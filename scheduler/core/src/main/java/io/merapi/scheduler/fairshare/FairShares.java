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
import java.util.function.IntPredicate;

/** The division of each pool among the queues whose work can run there, at one moment. GPUs are divided across pools. */
public final class FairShares implements DeservedShares {
    private record QueuePoolDemand(QueueInfo queue, ResourceVector guarantee, ResourceVector wanted) {}

    private final Map<QueueInfo, Map<Pool, ResourceVector>> deserved = new HashMap<>();
    private final boolean deservedFromSpec;
    private final ClusterCache cache;
    private final GpuShares gpus;

    public FairShares(ClusterCache cache, Framework framework, Placer placer) {
        this(cache, framework, placer, Map.of());
    }

    /** {@code demandWithoutPods} is what queues want beyond the pods that they are known to have. */
    public FairShares(
            ClusterCache cache, Framework framework, Placer placer, Map<QueueInfo, ResourceVector> demandWithoutPods) {
        this.deservedFromSpec = framework.config().usesDeservedFromSpec();
        this.cache = cache;
        this.gpus = new GpuShares(cache, framework, placer, demandWithoutPods);
        Map<Pool, List<QueuePoolDemand>> demands = new HashMap<>();
        for (QueueInfo queue : cache.queues().all()) {
            Map<Pool, ResourceVector> wants = demandByPool(queue, cache.nodes(), framework, placer);
            if (demandWithoutPods.containsKey(queue)) {
                framework
                        .usablePools(queue, cache.nodes())
                        .forEach(pool -> wants.merge(
                                pool,
                                demandWithoutPods.getOrDefault(queue, ResourceVector.NONE),
                                ResourceVector::plus));
            }
            ResourceVector usableCapacity = Pool.sum(wants.keySet(), Pool::shareable);
            wants.forEach((pool, want) -> demands.computeIfAbsent(pool, _ -> new ArrayList<>())
                    .add(new QueuePoolDemand(
                            queue,
                            guaranteeInPool(queue.guarantee(), pool.shareable(), usableCapacity),
                            queue.capped(want))));
        }
        demands.forEach(this::divide);
    }

    /** What the queue uses in each pool, and what it has waiting that could go there. */
    private static Map<Pool, ResourceVector> demandByPool(
            QueueInfo queue, NodeCache nodeCache, Framework framework, Placer placer) {
        Map<Pool, ResourceVector> wants = new HashMap<>();
        nodeCache.pools().stream()
                .filter(pool -> !queue.usedIn(pool).isZero())
                .forEach(pool -> wants.put(pool, queue.usedIn(pool)));
        queue.demand()
                .forEach((shapes, pods) -> shapes.forEach(shape -> {
                    for (Pool pool : placer.pools(shape)) {
                        if (framework.allows(queue, pool)) {
                            wants.merge(pool, ResourceVector.NONE.plus(shape.request(), pods), ResourceVector::plus);
                        }
                    }
                }));
        return wants;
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

    private void divide(Pool pool, List<QueuePoolDemand> demands) {
        Map<QueueInfo, long[]> granted = new HashMap<>();
        demands.forEach(
                demand -> granted.put(demand.queue(), new long[pool.shareable().size()]));
        pool.shareable()
                .positiveResources()
                .filter(resource ->
                        resource == ResourceIndex.PODS || cache.resources().isOrdinary(resource))
                .forEach(resource -> {
                    // A device that two queues deserve equally belongs to the one that has it.
                    List<QueuePoolDemand> ranked = demands.stream()
                            .sorted(Comparator.comparingLong(
                                    demand -> -demand.queue().usedIn(pool).get(resource)))
                            .toList();
                    long[] shares = MaxMinFairness.divide(
                            pool.shareable().get(resource),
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
    public ResourceVector of(QueueInfo queue, Pool pool) {
        return deserved.getOrDefault(queue, Map.of()).getOrDefault(pool, ResourceVector.NONE);
    }

    /** What its spec says under the capacity plugin. Otherwise its part of all pools, and no more than it asks for or may have. */
    public ResourceVector deserved(QueueInfo queue) {
        if (deservedFromSpec && !queue.deserved().isEmpty()) {
            return ResourceVector.of(
                    Collections.max(queue.deserved().keySet()) + 1,
                    resource -> queue.deserved().getOrDefault(resource, 0L));
        }
        ResourceVector sum = deserved.getOrDefault(queue, Map.of()).values().stream()
                .reduce(ResourceVector.NONE, ResourceVector::plus);
        return queue.capped(sum.minus(sum.excessOver(queue.requested()))).plus(gpus.byResource(queue));
    }

    /** The queue's standing in a contest for these resources in these pools. What it has elsewhere does not count against it. A contest for GPUs is of all of them, and of nothing else. */
    public QueueOrderKey queueOrderKey(QueueInfo queue, ResourceVector asked, List<Pool> pools) {
        if (asked.get(ResourceIndex.ANY_GPU) > 0) {
            long inUse = Pool.sum(cache.nodes().pools(), queue::usedIn).get(ResourceIndex.ANY_GPU);
            return new QueueOrderKey(
                    queue,
                    inUse < gpus(queue),
                    (double) inUse / Math.max(1, cache.nodes().allocatable().get(ResourceIndex.ANY_GPU)));
        }
        ResourceVector share = Pool.sum(pools, pool -> of(queue, pool));
        ResourceVector used = Pool.sum(pools, queue::usedIn);
        IntPredicate compared = resource -> cache.resources().isOrdinary(resource) && asked.get(resource) > 0;
        return new QueueOrderKey(
                queue,
                asked.positiveResources()
                        .filter(compared)
                        .allMatch(resource -> used.get(resource) < share.get(resource)),
                used.dominantShare(Pool.sum(pools, Pool::shareable), compared));
    }
}
