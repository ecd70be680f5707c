package io.merapi.scheduler.fairshare;

import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.Pool;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.cache.WaitingPods;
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
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Each queue's share of the GPUs of all vendors, in the unit of {@code ResourceIndex.ANY_GPU}. It builds the input of
 * {@link GpuMaxMinFairness} from the cache.
 */
final class GpuShares {
    /** What one pod would be charged in a pool, with its derived resources. */
    private record PoolCharge(Pool pool, ResourceVector charge) {}

    private final ClusterCache cache;
    private final Framework framework;
    private final Placer placer;
    private final List<PoolGpuResource> gpuResources = new ArrayList<>();
    private final Map<Pool, List<Integer>> positions = new HashMap<>();
    private final Map<QueueInfo, Map<Integer, Long>> shares = new HashMap<>();

    /** {@code demandWithoutPods} is what queues are taken to want in addition to their known pods. */
    GpuShares(
            ClusterCache cache,
            Framework framework,
            Placer placer,
            Map<QueueInfo, ResourceVector> demandWithoutPods,
            Map<QueueInfo, List<QueueDeviceDemand>> deviceDemands) {
        this.cache = cache;
        this.framework = framework;
        this.placer = placer;
        for (Pool pool : cache.nodes().pools()) {
            for (PoolGpuResource gpu : PoolGpuResource.of(pool)) {
                positions.computeIfAbsent(pool, _ -> new ArrayList<>()).add(gpuResources.size());
                gpuResources.add(gpu);
            }
        }
        if (gpuResources.isEmpty()) {
            return;
        }
        Map<QueueInfo, QueueDemand> queueDemands = new LinkedHashMap<>();
        cache.queues()
                .all()
                .forEach(queue -> queueDemands.put(
                        queue,
                        queueDemand(
                                queue,
                                demandWithoutPods.getOrDefault(queue, ResourceVector.NONE),
                                deviceDemands.getOrDefault(queue, List.of()))));
        queueDemands.values().removeIf(queueDemand -> queueDemand.wanted() == 0);
        Iterator<Map<Integer, Long>> divided = GpuMaxMinFairness.divide(
                        gpuResources.stream()
                                .map(gpu -> new GpuMaxMinFairness.GpuSupply(
                                        gpu.in(gpu.pool().shareable()), gpu.inGpuUnits(1)))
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
                    long units = part.getValue() / gpu.inGpuUnits(1);
                    return gpu.isShared() && part.getValue() > 0
                            ? gpu.withDerived(Math.max(1, units), part.getValue())
                            : gpu.withDerived(units, gpu.inGpuUnits(units));
                })
                .reduce(ResourceVector.NONE, ResourceVector::plus);
    }

    /** The queue's share of the DRA GPUs, as a number of the devices of each class. Parts of cards have no such number. */
    ResourceVector byDeviceClass(QueueInfo queue) {
        var counts = new HashMap<String, Long>();
        shares.getOrDefault(queue, Map.of()).forEach((position, share) -> {
            PoolGpuResource gpu = gpuResources.get(position);
            if (!gpu.isShared()) {
                gpu.deviceClasses(cache.resources())
                        .forEach(resource -> counts.merge(
                                cache.resources().name(resource), share / ResourceIndex.ONE_GPU, Long::sum));
            }
        });
        return cache.resources().toVector(counts);
    }

    private QueueDemand queueDemand(QueueInfo queue, ResourceVector demandWithoutPods, List<QueueDeviceDemand> claims) {
        Map<Integer, Long> allocated = new TreeMap<>();
        long podSize = queue.largestCardPart();
        for (int position = 0; position < gpuResources.size(); position++) {
            PoolGpuResource gpu = gpuResources.get(position);
            long used = gpu.in(queue.usedIn(gpu.pool()));
            if (used > 0) {
                allocated.put(position, used);
                podSize = gpu.isShared() ? podSize : Math.max(podSize, gpu.inGpuUnits(1));
            }
        }
        // Pods that can use the same GPUs are merged into one demand, so that the flow network does not grow with the
        // number of pending jobs.
        Map<Set<Integer>, PodDemand> demands = new LinkedHashMap<>();
        for (var waiting : queue.demand().entrySet()) {
            List<PoolCharge> charges = charges(queue, waiting.getKey());
            Map<Integer, Long> wanted = new TreeMap<>();
            charges.forEach(each ->
                    addWanted(ResourceVector.NONE.plus(each.charge(), waiting.getValue()), each.pool(), wanted));
            add(wanted, demands);
            podSize = Math.max(
                    podSize,
                    charges.stream().mapToLong(this::partOfOneCard).min().orElse(0));
        }
        for (QueueDeviceDemand waiting : claims) {
            Map<Integer, Long> wanted = new TreeMap<>();
            waiting.byPool()
                    .forEach((pool, claim) -> addWanted(
                            ResourceIndex.gpus(
                                    ResourceVector.product(QueueDeviceDemand.gpusOf(claim), waiting.claims())),
                            pool,
                            wanted));
            add(wanted, demands);
            long least = wanted.values().stream().min(Long::compare).orElse(0L) / waiting.claims();
            podSize = Math.max(podSize, Math.min(least, ResourceIndex.ONE_GPU));
        }
        List<Pool> usablePools = framework.usablePools(queue, cache.nodes());
        demandWithoutPods.positiveResources().filter(cache.resources()::isGpu).forEach(resource -> {
            Map<Integer, Long> wanted = new TreeMap<>();
            ResourceVector units =
                    ResourceVector.of(resource + 1, each -> each == resource ? demandWithoutPods.get(each) : 0);
            usablePools.forEach(pool -> addWanted(pool.rates().withDerived(units), pool, wanted));
            add(wanted, demands);
        });

        Map<Integer, Long> limits = new TreeMap<>();
        long largestPod = podSize;
        Stream.concat(allocated.keySet().stream(), demands.keySet().stream().flatMap(Set::stream))
                .forEach(position ->
                        limits.computeIfAbsent(position, _ -> limit(queue, gpuResources.get(position), largestPod)));
        ResourceVector all = Pool.sum(cache.nodes().pools(), Pool::allocatable);
        return new QueueDemand(
                queue.spec().weight(),
                guarantee(queue, usablePools),
                queue.capped(all).get(ResourceIndex.ANY_GPU),
                podSize,
                allocated,
                List.copyOf(demands.values()),
                limits);
    }

    /** What a pod would be charged in each pool that the queue may use, with each of the shapes that it could have. */
    private List<PoolCharge> charges(QueueInfo queue, WaitingPods waiting) {
        return waiting.shapes().stream()
                .filter(shape -> cache.resources().hasGpus(shape.request()))
                .flatMap(shape -> placer.pools(shape).stream()
                        .filter(pool -> framework.allows(queue, pool)
                                && waiting.access().allows(pool))
                        .map(pool -> new PoolCharge(pool, pool.leastCharge(shape))))
                .toList();
    }

    private long partOfOneCard(PoolCharge pod) {
        return positions.getOrDefault(pod.pool(), List.of()).stream()
                .map(gpuResources::get)
                .filter(gpu -> pod.charge().get(gpu.resource()) > 0)
                .mapToLong(gpu -> gpu.hasDevices()
                        ? Math.min(gpu.in(pod.charge()), ResourceIndex.ONE_GPU)
                        : gpu.in(pod.charge()) / pod.charge().get(gpu.resource()))
                .max()
                .orElse(0);
    }

    private void addWanted(ResourceVector request, Pool pool, Map<Integer, Long> wanted) {
        for (int position : positions.getOrDefault(pool, List.of())) {
            PoolGpuResource gpu = gpuResources.get(position);
            if (request.get(gpu.resource()) > 0) {
                wanted.merge(position, gpu.in(request), Math::max);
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
     * or the total. A unit of a shared card is taken to be worth as much as the queue's largest pod takes.
     */
    private long limit(QueueInfo queue, PoolGpuResource gpu, long podSize) {
        if (gpu.hasDevices()) {
            return limitWithDevices(queue, gpu);
        }
        long offered = gpu.pool().allocatable().get(gpu.resource());
        ResourceVector allowed =
                queue.capped(gpu.withDerived(offered, gpu.in(gpu.pool().allocatable())));
        long units = allowed.get(gpu.resource());
        long gpus = Math.min(allowed.get(ResourceIndex.ANY_GPU), gpu.in(allowed));
        if (!gpu.isShared()) {
            return gpu.inGpuUnits(Math.min(units, gpus / gpu.inGpuUnits(1)));
        }
        return units == offered
                ? gpus
                : Math.min(gpus, ResourceVector.product(units, Math.max(podSize, gpu.inGpuUnits(1))));
    }

    /** The same for a pool with DRA GPUs. A device is taken to be a whole card, and each way of asking to have its own limit. */
    private long limitWithDevices(QueueInfo queue, PoolGpuResource gpu) {
        ResourceVector offered = Pool.sum(cache.deviceSupply().countingPools(List.of(gpu.pool())), Pool::allocatable);
        ResourceVector allowed = queue.capped(offered);
        long devices = IntStream.concat(
                        gpu.deviceClasses(cache.resources()),
                        gpu.pool().rates().offered().stream().mapToInt(Integer::intValue))
                .mapToLong(allowed::get)
                .reduce(0, ResourceVector::sum);
        return Math.min(allowed.get(ResourceIndex.ANY_GPU), gpu.inGpuUnits(devices));
    }

    /** What a guarantee of DRA GPUs by their class is worth, going by the class's mean size. */
    private long guaranteedDevices(QueueInfo queue, List<Pool> usablePools) {
        return queue.guarantee()
                .positiveResources()
                .filter(resource -> cache.resources().isGpuDevice(resource))
                .mapToLong(resource -> {
                    ResourceVector offered = Pool.sum(
                            usablePools.stream()
                                    .filter(pool -> pool.allocatable().get(resource) > 0)
                                    .toList(),
                            Pool::allocatable);
                    return (long) (offered.get(ResourceIndex.ANY_GPU)
                            * Math.min(
                                    1, (double) queue.guarantee().get(resource) / Math.max(1, offered.get(resource))));
                })
                .max()
                .orElse(0);
    }

    /** * A guarantee can name the same GPUs in total, by vendor and by kind, so this takes the larger of the total and the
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
                        .reduce(guaranteedDevices(queue, usablePools), ResourceVector::sum));
    }
}
