package io.merapi.scheduler.plugins.proportion;

import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.Pool;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.framework.DeservedShares;
import io.merapi.scheduler.framework.QueueOrderKey;
import io.merapi.scheduler.framework.QueueOrderPlugin;
import io.merapi.scheduler.framework.ReclaimPlugin;
import io.merapi.scheduler.framework.ReclaimRequest;
import io.merapi.scheduler.resources.ResourceIndex;
import io.merapi.scheduler.resources.ResourceVector;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Queues share by weight. A share is a place in the order, never a limit: a queue that has its share still gets the room that
 * no queue ahead of it can use.
 */
public record ProportionPlugin(ClusterCache cluster) implements QueueOrderPlugin, ReclaimPlugin {
    private static final Comparator<QueueOrderKey> ORDER = Comparator.<QueueOrderKey>comparingInt(
                    standing -> -standing.queue().spec().priority())
            .thenComparing(standing -> !standing.underShare())
            .thenComparingDouble(standing ->
                    standing.dominantShare() / standing.queue().spec().weight())
            .thenComparingInt(standing -> -standing.queue().spec().weight());

    @Override
    public int compareQueues(QueueOrderKey a, QueueOrderKey b) {
        return ORDER.compare(a, b);
    }

    @Override
    public boolean dependsOnDemand() {
        return true;
    }

    /** A pod that needs a GPU is entitled by GPUs alone: one node's CPU divided by weight would leave nobody enough to use its GPU. */
    @Override
    public boolean mayReclaim(ReclaimRequest request, QueueInfo victim, ResourceVector more) {
        if (hasGpus(request.requested())) {
            return gpusInUse(request.reclaimer()) + more.get(ResourceIndex.ANY_GPU)
                    <= request.deserved().get().gpus(request.reclaimer());
        }
        return ordinaryResources(request.requested()).findAny().isPresent() && isWithinShare(request, more);
    }

    @Override
    public boolean isReclaimable(
            ReclaimRequest request,
            QueueInfo victim,
            ResourceVector loss,
            Collection<Pool> where,
            ResourceVector reserved) {
        List<Pool> contested = where.stream().filter(request.pools()::contains).toList();
        if (hasGpus(request.requested()) && hasGpus(loss)) {
            if (exceedsGpuShare(request, victim, contested, reserved)) {
                return true;
            }
            // It would lose a GPU that is its due, unless the claimant can have another.
            if (!hasGpus(Pool.sum(contested, Pool::free))) {
                return false;
            }
        }
        return exceedsOrdinaryShare(request, victim, loss, contested, reserved);
    }

    @Override
    public boolean mayHaveReclaimable(ReclaimRequest request, QueueInfo victim, ResourceVector reserved) {
        return (hasGpus(request.requested()) && exceedsGpuShare(request, victim, request.pools(), reserved))
                || exceedsOrdinaryShare(
                        request, victim, victim.ownUsage().used().plus(reserved), request.pools(), reserved);
    }

    private boolean exceedsGpuShare(
            ReclaimRequest request, QueueInfo victim, List<Pool> where, ResourceVector reserved) {
        DeservedShares deservedShares = request.deserved().get();
        long more = reserved.get(ResourceIndex.ANY_GPU);
        boolean inAll = gpusInUse(victim) + more > deservedShares.gpus(victim);
        return where.stream().anyMatch(pool -> {
            long here = victim.usedIn(pool).get(ResourceIndex.ANY_GPU) + more;
            return here > (inAll ? 0 : deservedShares.gpus(victim, pool));
        });
    }

    private boolean exceedsOrdinaryShare(
            ReclaimRequest request, QueueInfo victim, ResourceVector loss, List<Pool> where, ResourceVector reserved) {
        ResourceVector inAll = excess(request, victim, request.pools(), reserved);
        return (!hasGpus(request.requested()) || isWithinShare(request, request.requested()))
                && where.stream()
                        .map(pool -> excess(request, victim, List.of(pool), reserved))
                        .anyMatch(here -> ordinaryResources(loss)
                                .anyMatch(resource -> here.get(resource) > 0 && inAll.get(resource) > 0));
    }

    private boolean isWithinShare(ReclaimRequest request, ResourceVector more) {
        ResourceVector excess = excess(request, request.reclaimer(), request.pools(), more);
        return ordinaryResources(request.requested()).allMatch(resource -> excess.get(resource) == 0);
    }

    private static ResourceVector excess(
            ReclaimRequest request, QueueInfo queue, List<Pool> pools, ResourceVector more) {
        return Pool.sum(pools, queue::usedIn)
                .plus(more)
                .excessOver(Pool.sum(pools, pool -> request.deserved().get().of(queue, pool)));
    }

    private long gpusInUse(QueueInfo queue) {
        return Pool.sum(cluster.nodes().pools(), queue::usedIn).get(ResourceIndex.ANY_GPU);
    }

    private static boolean hasGpus(ResourceVector resourceVector) {
        return resourceVector.get(ResourceIndex.ANY_GPU) > 0;
    }

    private IntStream ordinaryResources(ResourceVector resourceVector) {
        return resourceVector.positiveResources().filter(cluster.resources()::isOrdinary);
    }
}
