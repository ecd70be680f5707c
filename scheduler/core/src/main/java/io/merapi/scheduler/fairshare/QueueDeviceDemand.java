package io.merapi.scheduler.fairshare;

import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.DeviceSupply;
import io.merapi.scheduler.cache.Pool;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.framework.Framework;
import io.merapi.scheduler.placement.Placer;
import io.merapi.scheduler.prebind.dra.ClaimName;
import io.merapi.scheduler.prebind.dra.DeviceDemand;
import io.merapi.scheduler.resources.ResourceIndex;
import io.merapi.scheduler.resources.ResourceVector;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * What some of a queue's waiting claims would be charged together. Equal claims are counted as one entry.
 *
 * @param byPool what one of the claims needs in each pool that its pod may use and that has the devices
 */
record QueueDeviceDemand(Map<Pool, DeviceDemand> byPool, long claims) {
    /** A claim that several pods name is counted once. */
    static List<QueueDeviceDemand> of(QueueInfo queue, ClusterCache cache, Framework framework, Placer placer) {

        Map<Map<Pool, DeviceDemand>, Long> counts = new LinkedHashMap<>();
        Set<ClaimName> seen = new HashSet<>();
        queue.waitingForDevices().forEach((podSetKey, pods) -> {
            for (DeviceSupply.WantedClaim claim : cache.deviceSupply().wantedBy(podSetKey)) {
                if (claim.name() == null || seen.add(claim.name())) {
                    var byPool = new LinkedHashMap<>(claim.byPool());
                    Set<Pool> feasible = placer.pools(podSetKey.shape());
                    byPool.keySet()
                            .removeIf(pool -> !feasible.contains(pool)
                                    || !framework.allows(queue, pool)
                                    || cache.nodeReservations().shutsOut(queue, pool));
                    counts.merge(byPool, claim.name() == null ? pods : 1, ResourceVector::sum);
                }
            }
        });
        return counts.entrySet().stream()
                .map(each -> new QueueDeviceDemand(each.getKey(), each.getValue()))
                .toList();
    }

    /** What all the claims want in each pool, of every resource that any of their alternatives needs. */
    void addTo(Map<Pool, ResourceVector> wanted, JoinedPools joined) {
        Map<Pool, ResourceVector> once = new HashMap<>();
        byPool.forEach((pool, demand) ->
                once.merge(joined.with(pool).getFirst(), demand.ofAnyAlternative(), ResourceVector::max));
        once.forEach(
                (pool, demand) -> wanted.merge(pool, ResourceVector.NONE.plus(demand, claims), ResourceVector::plus));
    }

    /** What all the claims want in the pool where that is most. */
    ResourceVector total() {
        return ResourceVector.NONE.plus(
                byPool.values().stream()
                        .map(DeviceDemand::ofAnyAlternative)
                        .reduce(ResourceVector.NONE, ResourceVector::max),
                claims);
    }

    /** The GPUs that one claim wants in a pool. One that could do without any still wants those of its other alternatives. */
    static long gpusOf(DeviceDemand claim) {
        long least = claim.least().get(ResourceIndex.ANY_GPU);
        return least > 0 ? least : claim.ofAnyAlternative().get(ResourceIndex.ANY_GPU);
    }
}
