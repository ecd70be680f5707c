package io.merapi.scheduler.fairshare;

import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.Pool;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.cache.Shape;
import io.merapi.scheduler.fairshare.GpuMaxMinFairness.PodDemand;
import io.merapi.scheduler.fairshare.GpuMaxMinFairness.QueueDemand;
import io.merapi.scheduler.framework.Framework;
import io.merapi.scheduler.placement.Placer;
import io.merapi.scheduler.resources.ResourceIndex;
import io.merapi.scheduler.resources.ResourceVector;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * Each queue's share of the GPUs of all vendors, in the unit of {@code ResourceIndex.ANY_GPU}. It builds the input of
 * {@link GpuMaxMinFairness} from the cache.
 */
final class GpuShares {
    /** The GPUs that one pool offers under one resource name. */
    private record PoolGpuResource(Pool pool, int resource) {
        long inGpuUnits(long units) {
            return ResourceVector.product(units, pool.rates().gpuFraction(resource));
        }

        ResourceVector withDerived(long units) {
            return pool.rates().withDerived(ResourceVector.of(resource + 1, each -> each == resource ? units : 0));
        }
    }

    private final ClusterCache cache;
    private final Framework framework;
    private final Placer placer;
    private final List<PoolGpuResource> gpuResources = new ArrayList<>();
    private final Map<Pool, List<Integer>> positions = new HashMap<>();
    private final Map<QueueInfo, Map<Integer, Long>> shares = new HashMap<>();

    /** {@code demandWithoutPods} is what queues are taken to want in addition to their known pods. */
    GpuShares(
            ClusterCache cache, Framework framework, Placer placer, Map<QueueInfo, ResourceVector> demandWithoutPods) {
        this.cache = cache;
        this.framework = framework;
        this.placer = placer;
        for (Pool pool : cache.nodes().pools()) {
            for (int resource : pool.rates().offered()) {
                positions.computeIfAbsent(pool, _ -> new ArrayList<>()).add(gpuResources.size());
                gpuResources.add(new PoolGpuResource(pool, resource));
            }
        }
        if (gpuResources.isEmpty()) {
            return;
        }
        Map<QueueInfo, QueueDemand> queueDemands = new LinkedHashMap<>();
        cache.queues()
                .all()
                .forEach(queue -> queueDemands.put(
                        queue, queueDemand(queue, demandWithoutPods.getOrDefault(queue, ResourceVector.NONE))));
        queueDemands.values().removeIf(queueDemand -> queueDemand.wanted() == 0);
        Iterator<Map<Integer, Long>> divided = GpuMaxMinFairness.divide(
                        gpuResources.stream()
                                .map(gpu -> new GpuMaxMinFairness.GpuSupply(
                                        gpu.inGpuUnits(gpu.pool().shareable().get(gpu.resource())), gpu.inGpuUnits(1)))
                                .toList(),
                        List.copyOf(queueDemands.values()))
                .iterator();
        queueDemands.keySet().forEach(queue -> shares.put(queue, divided.next()));
    }

    long of(QueueInfo queue) {
        return shares.getOrDefault(queue, Map.of()).values().stream().reduce(0L, ResourceVector::sum);
    }

    long of(QueueInfo queue, Pool pool) {
        Map<Integer, Long> own = shares.getOrDefault(queue, Map.of());
        return positions.getOrDefault(pool, List.of()).stream()
                .map(position -> own.getOrDefault(position, 0L))
                .reduce(0L, ResourceVector::sum);
    }

    /** The queue's share under the vendors' resource names, and in the resources derived from those. */
    ResourceVector byResource(QueueInfo queue) {
        return shares.getOrDefault(queue, Map.of()).entrySet().stream()
                .map(part -> {
                    PoolGpuResource gpu = gpuResources.get(part.getKey());
                    return gpu.withDerived(part.getValue() / gpu.inGpuUnits(1));
                })
                .reduce(ResourceVector.NONE, ResourceVector::plus);
    }

    private QueueDemand queueDemand(QueueInfo queue, ResourceVector demandWithoutPods) {
        Map<Integer, Long> allocated = new TreeMap<>();
        for (int position = 0; position < gpuResources.size(); position++) {
            PoolGpuResource gpu = gpuResources.get(position);
            long units = queue.usedIn(gpu.pool()).get(gpu.resource());
            if (units > 0) {
                allocated.put(position, gpu.inGpuUnits(units));
            }
        }
        // Pods that can use the same GPUs are merged into one demand, so that the flow network does not grow with the
        // number of pending jobs.
        Map<Set<Integer>, PodDemand> demands = new LinkedHashMap<>();
        queue.demand().forEach((shapes, pods) -> {
            Map<Integer, Long> wanted = new TreeMap<>();
            for (Shape shape : shapes) {
                if (cache.resources().hasGpus(shape.request())) {
                    placer.pools(shape).stream()
                            .filter(pool -> framework.allows(queue, pool))
                            .forEach(pool -> addWanted(ResourceVector.NONE.plus(shape.request(), pods), pool, wanted));
                }
            }
            add(wanted, demands);
        });
        List<Pool> usablePools = framework.usablePools(queue, cache.nodes());
        demandWithoutPods.positiveResources().filter(cache.resources()::isGpu).forEach(resource -> {
            Map<Integer, Long> wanted = new TreeMap<>();
            usablePools.forEach(pool -> addWanted(
                    ResourceVector.of(resource + 1, each -> each == resource ? demandWithoutPods.get(each) : 0),
                    pool,
                    wanted));
            add(wanted, demands);
        });

        Map<Integer, Long> limits = new TreeMap<>();
        Stream.concat(allocated.keySet().stream(), demands.keySet().stream().flatMap(Set::stream))
                .forEach(position -> limits.computeIfAbsent(position, _ -> limit(queue, gpuResources.get(position))));
        ResourceVector all = Pool.sum(cache.nodes().pools(), Pool::allocatable);
        return new QueueDemand(
                queue.spec().weight(),
                guarantee(queue, usablePools),
                queue.capped(all).get(ResourceIndex.ANY_GPU),
                allocated,
                List.copyOf(demands.values()),
                limits);
    }

    private void addWanted(ResourceVector request, Pool pool, Map<Integer, Long> wanted) {
        for (int position : positions.getOrDefault(pool, List.of())) {
            PoolGpuResource gpu = gpuResources.get(position);
            if (request.get(gpu.resource()) > 0) {
                wanted.merge(position, gpu.inGpuUnits(request.get(gpu.resource())), Math::max);
            }
        }
    }

    private static void add(Map<Integer, Long> wanted, Map<Set<Integer>, PodDemand> demands) {
        if (!wanted.isEmpty()) {
            demands.merge(wanted.keySet(), new PodDemand(Collections.max(wanted.values()), wanted), (a, b) -> {
                Map<Integer, Long> both = new TreeMap<>(a.bySupply());
                b.bySupply().forEach((position, most) -> both.merge(position, most, ResourceVector::sum));
                return new PodDemand(ResourceVector.sum(a.total(), b.total()), both);
            });
        }
    }

    /**
     * The most of these GPUs that the queue's capability allows, whether it names the vendor's resource, the GPU kind
     * or the total.
     */
    private static long limit(QueueInfo queue, PoolGpuResource gpu) {
        return gpu.inGpuUnits(gpu.withDerived(1)
                .copiesIn(queue.capped(gpu.withDerived(gpu.pool().allocatable().get(gpu.resource())))));
    }

    /**
     * A guarantee can name the same GPUs in total, by vendor and by kind, so this takes the larger of the total and the
     * sum of the kinds.
     */
    private long guarantee(QueueInfo queue, List<Pool> usablePools) {
        ResourceVector guarantee = cache.nodes().leastCharge(usablePools, queue.guarantee());
        return Math.max(
                guarantee.get(ResourceIndex.ANY_GPU),
                guarantee
                        .positiveResources()
                        .filter(resource -> resource != ResourceIndex.ANY_GPU
                                && cache.resources().isDerived(resource))
                        .mapToLong(guarantee::get)
                        .reduce(0, ResourceVector::sum));
    }
}
