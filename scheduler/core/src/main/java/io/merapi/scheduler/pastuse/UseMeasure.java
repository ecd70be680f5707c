package io.merapi.scheduler.pastuse;

import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.Pool;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.resources.ResourceIndex;
import io.merapi.scheduler.resources.ResourceVector;
import io.merapi.scheduler.usage.DecayedUse;
import java.util.Collection;
import org.jspecify.annotations.Nullable;

/**
 * The resource whose use is compared.
 *
 * @param recorded a position in the ResourceIndex, or {@link DecayedUse#CPU_WITHOUT_GPUS}
 */
public record UseMeasure(int recorded) {
    public static final UseMeasure GPUS = new UseMeasure(ResourceIndex.ANY_GPU);
    public static final UseMeasure CPU = new UseMeasure(ResourceIndex.CPU);
    public static final UseMeasure CPU_WITHOUT_GPUS = new UseMeasure(DecayedUse.CPU_WITHOUT_GPUS);

    /**
     * The measure for a request in these pools: the configured resource if there is one, and else GPUs for a request
     * with GPUs. Otherwise it is CPU, without that of the nodes with GPUs unless the request can go nowhere else.
     */
    public static UseMeasure of(
            ClusterCache cache, @Nullable String configured, ResourceVector requested, Collection<Pool> pools) {
        if (configured != null) {
            return new UseMeasure(cache.resources().position(configured));
        }
        if (requested.get(ResourceIndex.ANY_GPU) > 0) {
            return GPUS;
        }
        return pools.stream().allMatch(UseMeasure::hasGpus) ? CPU : CPU_WITHOUT_GPUS;
    }

    /** The position of the resource in a ResourceVector. */
    public int resource() {
        return equals(CPU_WITHOUT_GPUS) ? ResourceIndex.CPU : recorded;
    }

    /** What the pools offer of it. It is at least 1, so that it can be divided by. */
    public long capacityOf(Collection<Pool> pools) {
        return Math.max(1, Pool.sum(counted(pools), Pool::allocatable).get(resource()));
    }

    /** What the queue has of it in the pools, with the assignments that are only held. */
    public long usedBy(QueueInfo queue, Collection<Pool> pools) {
        return Pool.sum(counted(pools), queue::usedIn).get(resource());
    }

    private Collection<Pool> counted(Collection<Pool> pools) {
        return equals(CPU_WITHOUT_GPUS)
                ? pools.stream().filter(pool -> !hasGpus(pool)).toList()
                : pools;
    }

    private static boolean hasGpus(Pool pool) {
        return pool.allocatable().get(ResourceIndex.ANY_GPU) > 0;
    }
}
