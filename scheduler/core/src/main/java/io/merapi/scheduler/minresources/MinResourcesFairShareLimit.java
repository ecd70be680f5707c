package io.merapi.scheduler.minresources;

import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.ClusterEvent;
import io.merapi.scheduler.cache.ClusterEventCounters;
import io.merapi.scheduler.cache.Pool;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.fairshare.FairShares;
import io.merapi.scheduler.feature.ClusterScanRateLimiter;
import io.merapi.scheduler.feature.CurrentCycle;
import io.merapi.scheduler.framework.Framework;
import io.merapi.scheduler.placement.Placer;
import io.merapi.scheduler.resources.GpuAccountingRates;
import io.merapi.scheduler.resources.ResourceIndex;
import io.merapi.scheduler.resources.ResourceVector;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Limits a queue's minResources holds: they keep from other queues no more than the unused part of its fair share. */
public final class MinResourcesFairShareLimit {
    /**
     * The limit applies only after this long. That is time for a Spark driver to start and create its executors, which
     * may then borrow like any other pods.
     */
    private static final Duration GRACE = Duration.ofSeconds(45);

    private final ClusterCache cache;
    private final Framework framework;
    private final Placer placer;
    private final ClusterScanRateLimiter limiter = new ClusterScanRateLimiter();

    /** The grace is for each queue and not for each group, so that a series of groups gains nothing over one. */
    private final Map<QueueInfo, Instant> graceEnds = new HashMap<>();

    private @Nullable Instant nextGraceEnd;
    private @Nullable FairShares shares;
    private Map<QueueInfo, ResourceVector> unknownPodDemand = Map.of();
    private final ClusterEventCounters.Subscription shareEvents;

    public MinResourcesFairShareLimit(ClusterCache cache, Framework framework, Placer placer) {
        this.cache = cache;
        this.shareEvents = cache.events().subscribe(ClusterEvent.PODS_OR_LAYOUT);
        this.framework = framework;
        this.placer = placer;
    }

    void setHolding(QueueInfo queue, boolean holdsAny) {
        if (holdsAny) {
            graceEnds.putIfAbsent(queue, cache.now().plus(GRACE));
        } else {
            graceEnds.remove(queue);
        }
    }

    /** Whether the holder's holds are limited to its share, when they are held against that other queue. */
    boolean limits(QueueInfo holder, QueueInfo other) {
        if (holder.equals(other)) {
            return false;
        }
        Instant end = graceEnds.get(holder);
        if (end == null || !end.isAfter(cache.now())) {
            return true;
        }
        nextGraceEnd = nextGraceEnd == null || end.isBefore(nextGraceEnd) ? end : nextGraceEnd;
        return false;
    }

    /**
     * The part of the queue's share of these pools that it does not use.
     *
     * @param wanted what each queue wants beyond the pods that it is known to have
     */
    ResourceVector unused(QueueInfo queue, List<Pool> pools, Map<QueueInfo, ResourceVector> wanted) {
        if (shares == null || shareEvents.hasNew() || !unknownPodDemand.equals(wanted)) {
            shares = new FairShares(cache, framework, placer, wanted);
            unknownPodDemand = wanted;
            shareEvents.markHandled();
        }
        FairShares current = shares;
        ResourceVector used = Pool.sum(pools, queue::usedIn);
        ResourceVector ordinary = current.of(queue, pools).excessOver(current.usedBy(queue, pools));
        Map<Integer, Long> stated = framework.config().usesDeservedFromSpec() ? queue.deserved() : Map.of();
        ResourceVector usedInAll = queue.ownUsage().used();
        long gpus = stated.containsKey(ResourceIndex.ANY_GPU)
                ? stated.get(ResourceIndex.ANY_GPU) - usedInAll.get(ResourceIndex.ANY_GPU)
                : pools.stream().mapToLong(pool -> current.gpus(queue, pool)).reduce(0, ResourceVector::sum)
                        - used.get(ResourceIndex.ANY_GPU);
        GpuAccountingRates rates =
                GpuAccountingRates.minimum(cache.resources(), pools.stream().map(Pool::rates));
        return ResourceVector.of(Pool.sum(pools, Pool::allocatable).size(), resource -> {
            if (stated.containsKey(resource)) {
                return Math.max(0, stated.get(resource) - usedInAll.get(resource));
            }
            if (resource == ResourceIndex.ANY_GPU) {
                return Math.max(0, gpus);
            }
            return cache.resources().isGpu(resource)
                    ? Math.max(0, gpus) / rates.gpuFraction(resource)
                    : ordinary.get(resource);
        });
    }

    /**
     * How much of the capability of {@code owner} the holds keep from the queue. The owner is that queue or an
     * ancestor.
     */
    ResourceVector awaitingPodsUnder(QueueInfo owner, QueueInfo queue) {
        ResourceVector awaitingPods = owner.usage().awaitingPods();
        return awaitingPods.equals(queue.usage().awaitingPods())
                ? awaitingPods
                : awaitingPods.minus(excess(owner, owner, queue));
    }

    /**
     * What the holder and its descendants hold beyond their share. Fair shares ignore the tree, so here two queues
     * under one capability divide it by their weights.
     */
    private ResourceVector excess(QueueInfo holder, QueueInfo owner, QueueInfo other) {
        ResourceVector awaitingPods = holder.ownUsage().awaitingPods();
        ResourceVector excess = ResourceVector.NONE;
        if (!awaitingPods.isZero() && limits(holder, other)) {
            double part = holder.spec().weight()
                    / ((double) holder.spec().weight() + other.spec().weight());
            ResourceVector share = ResourceVector.of(awaitingPods.size(), resource ->
                    (long) (part * owner.capability().getOrDefault(resource, 0L)));
            excess = awaitingPods.excessOver(share.excessOver(holder.ownUsage().used()));
        }
        return holder.children().stream()
                .map(child -> excess(child, owner, other))
                .reduce(excess, ResourceVector::plus);
    }

    /**
     * Whether an earlier answer may have changed: a grace has ended, or pods have changed since the shares were worked
     * out.
     */
    boolean takeOutdated(CurrentCycle cycle, boolean anyWaits) {
        if (nextGraceEnd != null && !nextGraceEnd.isAfter(cycle.now())) {
            nextGraceEnd = null;
            return true;
        }
        if (nextGraceEnd != null && anyWaits) {
            cycle.wakeBy(nextGraceEnd);
        }
        if (shares == null || !shareEvents.hasNew() || !limiter.isAvailable(cycle)) {
            return false;
        }
        limiter.spend(cache.gangs().all().size() / 16, cycle);
        shares = null;
        return true;
    }
}
