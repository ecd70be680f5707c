package io.merapi.scheduler.decide;

import io.merapi.scheduler.config.PluginSettings;
import io.merapi.scheduler.model.Cluster;
import io.merapi.scheduler.model.Pool;
import io.merapi.scheduler.model.QueueAccount;
import io.merapi.scheduler.placement.Placer;
import io.merapi.scheduler.plugins.Policy;
import io.merapi.scheduler.resources.Amounts;
import io.merapi.scheduler.resources.GpuRates;
import io.merapi.scheduler.resources.ResourceIndex;
import io.merapi.scheduler.shares.Shares;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Limits what a queue's unused minResources keep from other queues to what is left of its share. */
final class HoldShares {
    /** Time for a Spark driver to start and create its executors, which may then borrow like any other pods. */
    private static final Duration GRACE = Duration.ofSeconds(45);

    private final Cluster cluster;
    private final Policy policy;
    private final Placer placer;
    private final Pacing pacing = new Pacing();

    /** It goes by the queue, so a series of groups gains nothing over one. */
    private final Map<QueueAccount, Instant> graceEnds = new HashMap<>();

    private @Nullable Instant nextGraceEnd;
    private @Nullable Shares shares;
    private Map<QueueAccount, Amounts> unshaped = Map.of();
    private long dividedAt;

    HoldShares(Cluster cluster, Policy policy, Placer placer) {
        this.cluster = cluster;
        this.policy = policy;
        this.placer = placer;
    }

    void follow(QueueAccount queue, boolean holdsAny) {
        if (holdsAny) {
            graceEnds.putIfAbsent(queue, cluster.now().plus(GRACE));
        } else {
            graceEnds.remove(queue);
        }
    }

    /** Whether the holder must keep within its share toward that queue. */
    boolean limits(QueueAccount holder, QueueAccount other) {
        if (holder.equals(other)) {
            return false;
        }
        Instant end = graceEnds.get(holder);
        if (end == null || !end.isAfter(cluster.now())) {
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
    Amounts unused(QueueAccount queue, List<Pool> pools, Map<QueueAccount, Amounts> wanted) {
        if (shares == null || dividedAt != cluster.movements() || !unshaped.equals(wanted)) {
            shares = new Shares(cluster, policy, placer, wanted);
            unshaped = wanted;
            dividedAt = cluster.movements();
        }
        Shares division = shares;
        Amounts used = Pool.sum(pools, queue::usedIn);
        Amounts ordinary = Pool.sum(pools, pool -> division.of(queue, pool)).beyond(used);
        Map<Integer, Long> stated =
                policy.config().plugin(PluginSettings.Capacity.class).isPresent() ? queue.deserved() : Map.of();
        Amounts usedInAll = queue.ownBalance().used();
        long gpus = stated.containsKey(ResourceIndex.ANY_GPU)
                ? stated.get(ResourceIndex.ANY_GPU) - usedInAll.get(ResourceIndex.ANY_GPU)
                : pools.stream().mapToLong(pool -> division.gpus(queue, pool)).reduce(0, Amounts::sum)
                        - used.get(ResourceIndex.ANY_GPU);
        GpuRates rates = GpuRates.least(cluster.resources(), pools.stream().map(Pool::rates));
        return Amounts.of(Pool.sum(pools, Pool::allocatable).size(), resource -> {
            if (stated.containsKey(resource)) {
                return Math.max(0, stated.get(resource) - usedInAll.get(resource));
            }
            return cluster.resources().isGpu(resource)
                    ? Math.max(0, gpus) / rates.worth(resource)
                    : ordinary.get(resource);
        });
    }

    /** What unused minResources keep from the queue within the capability of {@code owner}, which is that queue or one above it. */
    Amounts promisedUnder(QueueAccount owner, QueueAccount queue) {
        Amounts promised = owner.balance().promised();
        return promised.equals(queue.balance().promised()) ? promised : promised.minus(excess(owner, owner, queue));
    }

    /** Shares take no account of the tree, so two queues under one capability divide it by their weights. */
    private Amounts excess(QueueAccount holder, QueueAccount owner, QueueAccount other) {
        Amounts promised = holder.ownBalance().promised();
        Amounts excess = Amounts.NONE;
        if (!promised.isZero() && limits(holder, other)) {
            double part = holder.terms().weight()
                    / ((double) holder.terms().weight() + other.terms().weight());
            Amounts share = Amounts.of(promised.size(), resource ->
                    (long) (part * owner.capability().getOrDefault(resource, 0L)));
            excess = promised.beyond(share.beyond(holder.ownBalance().used()));
        }
        return holder.children().stream()
                .map(child -> excess(child, owner, other))
                .reduce(excess, Amounts::plus);
    }

    /** Whether an answer that was given may be another by now: a grace has ended, or pods have moved since the shares were worked out. */
    boolean takeOutdated(Round round, boolean anyWaits) {
        if (nextGraceEnd != null && !nextGraceEnd.isAfter(round.now())) {
            nextGraceEnd = null;
            return true;
        }
        if (nextGraceEnd != null && anyWaits) {
            round.wakeBy(nextGraceEnd);
        }
        if (shares == null || dividedAt == cluster.movements() || !pacing.isOpen(round)) {
            return false;
        }
        pacing.spend(cluster.gangs().all().size() / 16, round);
        shares = null;
        return true;
    }
}
