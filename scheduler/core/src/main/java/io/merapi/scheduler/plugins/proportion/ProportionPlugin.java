package io.merapi.scheduler.plugins.proportion;

import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.Pool;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.cards.CardSet;
import io.merapi.scheduler.config.PluginDefinition;
import io.merapi.scheduler.framework.DeservedShares;
import io.merapi.scheduler.framework.PluginFactory;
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
 * Shares the cluster between queues by weight. A share decides the order of queues and what they may reclaim. It is not
 * a limit: a queue that has its share still gets the capacity that no queue ahead of it can use.
 */
public record ProportionPlugin(ClusterCache cache) implements QueueOrderPlugin, ReclaimPlugin {
    public static final PluginDefinition<PluginFactory> DEFINITION =
            PluginDefinition.withoutArguments("proportion", cache -> List.of(new ProportionPlugin(cache)));

    private static final Comparator<QueueOrderKey> ORDER = Comparator.<QueueOrderKey>comparingInt(
                    key -> -key.queue().spec().priority())
            .thenComparing(key -> !key.underShare())
            .thenComparingDouble(key -> key.dominantShare() / key.queue().spec().weight())
            .thenComparingInt(key -> -key.queue().spec().weight());

    @Override
    public int compareQueues(QueueOrderKey a, QueueOrderKey b) {
        return ORDER.compare(a, b);
    }

    @Override
    public boolean dependsOnOtherQueues() {
        return false;
    }

    @Override
    public int precedence() {
        return 100;
    }

    @Override
    public boolean dependsOnDemand() {
        return true;
    }

    /**
     * For a pod that needs a GPU, only the GPU share counts. If a node's CPU were divided by weight too, no queue might
     * deserve enough CPU to use its GPU.
     */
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
        List<Pool> commonPools =
                where.stream().filter(request.pools()::contains).toList();
        if (hasGpus(request.requested()) && hasGpus(loss)) {
            if (exceedsGpuShare(request, victim, commonPools, reserved)
                    || exceedsShareOfUnits(request, victim, commonPools, reserved)) {
                return true;
            }
            // The victim deserves this GPU. Its pod may be evicted for CPU or memory only if another GPU is free for
            // the reclaiming queue.
            if (!hasGpus(Pool.sum(commonPools, Pool::free))) {
                return false;
            }
        }
        return exceedsOrdinaryShare(request, victim, loss, commonPools, reserved);
    }

    @Override
    public boolean mayHaveReclaimable(ReclaimRequest request, QueueInfo victim, ResourceVector reserved) {
        return (hasGpus(request.requested())
                        && (exceedsGpuShare(request, victim, request.pools(), reserved)
                                || exceedsShareOfUnits(request, victim, request.pools(), reserved)))
                || exceedsOrdinaryShare(
                        request, victim, victim.ownUsage().used().plus(reserved), request.pools(), reserved);
    }

    private boolean exceedsGpuShare(
            ReclaimRequest request, QueueInfo victim, List<Pool> where, ResourceVector reserved) {
        DeservedShares shares = request.deserved().get();
        long more = reserved.get(ResourceIndex.ANY_GPU);
        boolean overTotalShare = gpusInUse(victim) + more > shares.gpus(victim);
        return where.stream().anyMatch(pool -> {
            long here = victim.usedIn(pool).get(ResourceIndex.ANY_GPU) + more;
            return here > (overTotalShare ? 0 : shares.gpus(victim, pool));
        });
    }

    /**
     * Each pod on a shared card takes one of its units, however little memory it books. So a queue that is within its
     * share of the GPUs can still keep all others off a card, and the units are divided by weight too.
     */
    private static boolean exceedsShareOfUnits(
            ReclaimRequest request, QueueInfo victim, List<Pool> where, ResourceVector reserved) {
        return where.stream()
                .anyMatch(pool -> pool.cards()
                        .used(request.requested())
                        .map(CardSet::resource)
                        .anyMatch(units ->
                                excess(request, victim, List.of(pool), reserved).get(units) > 0
                                        && request.deserved()
                                                        .get()
                                                        .usedBy(request.reclaimer(), List.of(pool))
                                                        .get(units)
                                                < request.deserved()
                                                        .get()
                                                        .of(request.reclaimer(), List.of(pool))
                                                        .get(units)));
    }

    private boolean exceedsOrdinaryShare(
            ReclaimRequest request, QueueInfo victim, ResourceVector loss, List<Pool> where, ResourceVector reserved) {
        ResourceVector totalExcess = excess(request, victim, request.pools(), reserved);
        return (!hasGpus(request.requested()) || isWithinShare(request, request.requested()))
                && !totalExcess.isZero()
                && where.stream()
                        .map(pool -> excess(request, victim, List.of(pool), reserved))
                        .anyMatch(here -> ordinaryResources(loss)
                                .anyMatch(resource -> here.get(resource) > 0 && totalExcess.get(resource) > 0));
    }

    private boolean isWithinShare(ReclaimRequest request, ResourceVector more) {
        ResourceVector excess = excess(request, request.reclaimer(), request.pools(), more);
        return ordinaryResources(request.requested()).allMatch(resource -> excess.get(resource) == 0);
    }

    private static ResourceVector excess(
            ReclaimRequest request, QueueInfo queue, List<Pool> pools, ResourceVector more) {
        DeservedShares shares = request.deserved().get();
        return shares.usedBy(queue, pools).plus(more).excessOver(shares.of(queue, pools));
    }

    private long gpusInUse(QueueInfo queue) {
        return Pool.sum(cache.nodes().pools(), queue::usedIn).get(ResourceIndex.ANY_GPU);
    }

    private static boolean hasGpus(ResourceVector amounts) {
        return amounts.get(ResourceIndex.ANY_GPU) > 0;
    }

    private IntStream ordinaryResources(ResourceVector amounts) {
        return amounts.positiveResources().filter(cache.resources()::isOrdinary);
    }
}
