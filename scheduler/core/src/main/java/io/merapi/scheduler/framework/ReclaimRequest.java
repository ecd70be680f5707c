package io.merapi.scheduler.framework;

import io.merapi.scheduler.cache.Pool;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.resources.ResourceVector;
import java.util.List;
import java.util.function.Supplier;

/**
 * What one queue wants to take back.
 *
 * @param deserved worked out when it is first asked for
 * @param deservedAtMaxDemand the same, were the claimant to want all that it may have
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
