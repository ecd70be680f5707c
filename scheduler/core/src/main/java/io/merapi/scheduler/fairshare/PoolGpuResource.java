package io.merapi.scheduler.fairshare;

import io.merapi.api.resources.DeviceResources;
import io.merapi.scheduler.cache.Pool;
import io.merapi.scheduler.resources.ResourceIndex;
import io.merapi.scheduler.resources.ResourceVector;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * The GPUs that one pool offers under one resource name. In a pool with DRA GPUs, which have no such name and may
 * be the same cards as a device plugin's, it is all the pool's GPUs, under {@link ResourceIndex#ANY_GPU}.
 */
record PoolGpuResource(Pool pool, int resource) {
    static List<PoolGpuResource> of(Pool pool) {
        return pool.key().devices().gpuClasses().isEmpty()
                ? pool.rates().offered().stream()
                        .map(resource -> new PoolGpuResource(pool, resource))
                        .toList()
                : List.of(new PoolGpuResource(pool, ResourceIndex.ANY_GPU));
    }

    boolean hasDevices() {
        return resource == ResourceIndex.ANY_GPU;
    }

    /** The resources that count the pool's DRA GPUs by their DeviceClass. */
    IntStream deviceClasses(ResourceIndex resources) {
        return pool.key().devices().gpuClasses().stream()
                .mapToInt(name -> resources.position(DeviceResources.count(name)));
    }

    long inGpuUnits(long units) {
        return ResourceVector.product(units, pool.rates().gpuFraction(resource));
    }

    /** How much of these GPUs a vector has. It must have its derived resources. */
    long in(ResourceVector vector) {
        return hasDevices() ? vector.get(resource) : pool.rates().gpusOf(resource, vector);
    }

    /** So many units of the resource, which count for so many GPUs in the derived resources. */
    ResourceVector withDerived(long units, long gpus) {
        return hasDevices()
                ? ResourceIndex.gpus(gpus)
                : pool.rates()
                        .withDerived(
                                ResourceVector.of(resource + 1, each -> each == resource ? units : 0),
                                Map.of(resource, gpus));
    }

    boolean isShared() {
        return hasDevices()
                ? pool.key().devices().splitsGpus() || !pool.cards().sets().isEmpty()
                : pool.cards().isShared(resource);
    }
}
