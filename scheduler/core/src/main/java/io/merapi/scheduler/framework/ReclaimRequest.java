package io.merapi.scheduler.framework;

import io.merapi.scheduler.cache.Pool;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.resources.ResourceVector;
import java.util.List;
import java.util.function.Supplier;

/**
 * What one queue wants to reclaim, and from which pools.
 *
 * @param deserved the shares by weight, computed on first use
 * @param deservedAtMaxDemand the shares as they would be if the reclaiming queue asked for its whole capability
 */
public record ReclaimRequest(
        QueueInfo reclaimer,
        ResourceVector requested,
        List<Pool> pools,
        Supplier<DeservedShares> deserved,
        Supplier<DeservedShares> deservedAtMaxDemand) {
    public ReclaimRequest withMaxDemand() {
        return new ReclaimRequest(reclaimer, requested, pools, deservedAtMaxDemand, deservedAtMaxDemand);
    }
}
