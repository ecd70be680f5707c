package io.merapi.scheduler.placement;

import io.merapi.scheduler.model.Cluster;
import io.merapi.scheduler.model.Pool;
import io.merapi.scheduler.model.QueueAccount;
import io.merapi.scheduler.plugins.Policy;
import io.merapi.scheduler.resources.Amounts;
import io.merapi.scheduler.resources.ResourceIndex;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * How much more a queue may take. Its own and its ancestors' capability, and the unused guarantees of other queues, hold
 * whatever the plugins are.
 */
final class Allowance {
    /** A limit on one resource. */
    static final class Budget {
        final int resource;
        /** Whose capability this is, or for a guarantee, a queue that it is kept for. */
        final QueueAccount owner;
        /** The pools in which a guarantee is kept. Null for a capability, which counts everywhere. */
        final @Nullable Set<Pool> pools;

        long left;

        private Budget(int resource, QueueAccount owner, @Nullable Set<Pool> pools, long left) {
            this.resource = resource;
            this.owner = owner;
            this.pools = pools;
            this.left = left;
        }

        private boolean countsIn(Pool pool) {
            return pools == null || pools.contains(pool);
        }
    }

    private record Reserve(QueueAccount owner, Set<Pool> pools, long amount) {}

    private final List<Budget> budgets = new ArrayList<>();
    private @Nullable Budget blocker;

    /** No limits. */
    Allowance() {}

    Allowance(QueueAccount queue, Cluster cluster, Policy policy) {
        List<QueueAccount> lineage = queue.lineage();
        for (QueueAccount owner : lineage) {
            if (owner.overCapability().isPresent()) {
                // Every pod takes one of the resource "pods", so this stops all of them.
                budgets.add(new Budget(ResourceIndex.PODS, owner, null, 0));
            }
            owner.capability()
                    .forEach((resource, limit) -> budgets.add(new Budget(
                            resource,
                            owner,
                            null,
                            limit
                                    - Amounts.sum(
                                            owner.balance().used().get(resource),
                                            owner.reserved().get(resource)))));
        }
        Map<Integer, List<Reserve>> reserves = new TreeMap<>();
        for (QueueAccount other : cluster.queues().guaranteed()) {
            if (!lineage.contains(other)) {
                Amounts unused = unusedGuarantee(other).beyond(keptBelow(other));
                unused.present()
                        .forEach(resource -> reserves.computeIfAbsent(resource, _ -> new ArrayList<>())
                                .add(reserve(
                                        other, resource, unused.get(resource), policy.reach(other, cluster.nodes()))));
            }
        }
        reserves.forEach(
                (resource, kept) -> keep(resource, kept, unusedGuarantee(queue).get(resource)));
    }

    private static Amounts unusedGuarantee(QueueAccount queue) {
        return queue.guarantee().beyond(queue.balance().used());
    }

    /** A parent's guarantee includes its children's, so theirs is not kept twice. */
    private static Amounts keptBelow(QueueAccount queue) {
        return queue.children().stream()
                .map(child -> unusedGuarantee(child).max(keptBelow(child)))
                .reduce(Amounts.NONE, Amounts::plus);
    }

    /** Room behind a taint may be of no use to the owner, so it counts only where the rest is not enough. */
    private static Reserve reserve(QueueAccount owner, int resource, long unused, List<Pool> reach) {
        List<Pool> untainted = reach.stream().filter(pool -> !pool.isTainted()).toList();
        List<Pool> pools = Pool.sum(untainted, Pool::room).get(resource)
                        >= owner.guarantee().get(resource)
                ? untainted
                : reach;
        return new Reserve(
                owner,
                Set.copyOf(pools),
                Math.min(unused, Pool.sum(pools, Pool::free).get(resource)));
    }

    /** Any set of pools must keep room for the reserves that lie wholly within it. A queue's own guarantee always comes first. */
    private void keep(int resource, List<Reserve> reserves, long ownGuarantee) {
        Set<Set<Pool>> areas = new LinkedHashSet<>();
        reserves.forEach(reserve -> areas.add(reserve.pools()));
        areas.add(areas.stream().flatMap(Set::stream).collect(Collectors.toSet()));
        for (Set<Pool> area : areas) {
            List<Reserve> within = reserves.stream()
                    .filter(reserve -> reserve.amount() > 0 && area.containsAll(reserve.pools()))
                    .toList();
            if (!within.isEmpty()) {
                long spare = Pool.sum(area, Pool::free).get(resource)
                        - within.stream().mapToLong(Reserve::amount).reduce(0, Amounts::sum);
                budgets.add(new Budget(resource, within.getFirst().owner(), area, Math.max(spare, ownGuarantee)));
            }
        }
    }

    /** How many pods of this request may still go into the pool. */
    int copies(Pool pool, Amounts request) {
        long copies = Integer.MAX_VALUE;
        Amounts charge = budgets.isEmpty() ? request : pool.rates().charge(request);
        for (Budget budget : budgets) {
            long each = charge.get(budget.resource);
            if (each > 0 && budget.countsIn(pool)) {
                copies = Math.min(copies, Math.max(0, budget.left) / each);
                blocker = budget.left < each ? budget : blocker;
            }
        }
        return (int) copies;
    }

    /** Whether this much could be taken from these pools together. */
    boolean covers(Amounts total, Collection<Pool> pools) {
        for (Budget budget : budgets) {
            if (total.get(budget.resource) > Math.max(0, budget.left)
                    && pools.stream().allMatch(budget::countsIn)) {
                blocker = budget;
                return false;
            }
        }
        return true;
    }

    /** A negative number of pods gives back. */
    void take(Pool pool, Amounts request, int pods) {
        Amounts charge = budgets.isEmpty() ? request : pool.rates().charge(request);
        for (Budget budget : budgets) {
            budget.left -= budget.countsIn(pool) ? charge.get(budget.resource) * pods : 0;
        }
    }

    /** The budget that last said no. */
    @Nullable
    Budget blocker() {
        return blocker;
    }
}
