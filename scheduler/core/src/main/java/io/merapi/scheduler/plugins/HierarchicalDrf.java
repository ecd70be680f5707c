package io.merapi.scheduler.plugins;

import static java.util.Objects.requireNonNull;

import io.merapi.scheduler.facts.QueueFacts.Branch;
import io.merapi.scheduler.model.Cluster;
import io.merapi.scheduler.model.Pool;
import io.merapi.scheduler.model.QueueAccount;
import io.merapi.scheduler.resources.Amounts;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * Dominant resource fairness down a weighted tree: of two branches, the one with the lower share for its weight goes first. The tree
 * is that of the hierarchy annotations, or for a queue without them that of its parents.
 */
final class HierarchicalDrf implements QueueOrder, Entitlement {
    private static final class Fork {
        final double weight;
        final Map<String, Fork> children = new TreeMap<>();
        Amounts used = Amounts.NONE;

        /** Its use as it would be if its hungry children were level, so that one far ahead does not hold back the others. */
        Amounts levelled = Amounts.NONE;

        boolean sated = true;

        Fork(double weight) {
            this.weight = weight;
        }
    }

    private final Cluster cluster;
    private final Map<QueueAccount, List<Fork>> paths = new HashMap<>();
    private long builtAt = -1;

    HierarchicalDrf(Cluster cluster) {
        this.cluster = cluster;
    }

    @Override
    public int compareQueues(QueueStanding a, QueueStanding b) {
        if (a.queue().equals(b.queue())) {
            return 0;
        }
        Fork first = branch(a.queue(), b.queue());
        Fork second = branch(b.queue(), a.queue());
        return Double.compare(
                cluster.shareOf(first.levelled) / first.weight, cluster.shareOf(second.levelled) / second.weight);
    }

    @Override
    public boolean entitles(Contest contest, QueueAccount victim, Amounts more) {
        return ratio(contest.claimant(), victim, more) <= ratio(victim, contest.claimant(), victim.reserved());
    }

    @Override
    public boolean exceeds(
            Contest contest, QueueAccount victim, Amounts loss, Collection<Pool> where, Amounts reserved) {
        return ratio(contest.claimant(), victim, contest.asked())
                <= ratio(victim, contest.claimant(), reserved.isZero() ? Amounts.NONE.minus(loss) : Amounts.NONE);
    }

    @Override
    public boolean mayExceed(Contest contest, QueueAccount victim, Amounts reserved) {
        return true;
    }

    private double ratio(QueueAccount queue, QueueAccount other, Amounts change) {
        Fork branch = branch(queue, other);
        return cluster.shareOf(branch.used.plus(change)) / branch.weight;
    }

    /** Where the queue's path leaves the other's. Every path ends in a leaf of its own, so it does. */
    private Fork branch(QueueAccount queue, QueueAccount other) {
        if (builtAt != cluster.queues().postings() + cluster.layout()) {
            builtAt = cluster.queues().postings() + cluster.layout();
            build();
        }
        List<Fork> theirs = requireNonNull(paths.get(other));
        return requireNonNull(paths.get(queue)).stream()
                .filter(fork -> !theirs.contains(fork))
                .findFirst()
                .orElseThrow();
    }

    private void build() {
        paths.clear();
        var root = new Fork(1);
        Amounts free = Pool.sum(cluster.nodes().pools(), Pool::free);
        for (QueueAccount queue : cluster.queues().all()) {
            List<Fork> path = new ArrayList<>(List.of(root));
            for (Branch branch : branches(queue)) {
                path.add(path.getLast().children.computeIfAbsent(branch.name(), _ -> new Fork(branch.weight())));
            }
            Fork leaf = path.getLast().children.computeIfAbsent("/" + queue.name(), _ -> new Fork(1));
            path.add(leaf);
            leaf.levelled = queue.ownBalance().used();
            leaf.sated = queue.demand().keySet().stream()
                    .flatMap(List::stream)
                    .noneMatch(shape -> shape.request().fitsIn(free));
            path.forEach(fork -> fork.used = fork.used.plus(queue.ownBalance().used()));
            paths.put(queue, path);
        }
        level(root);
    }

    private static List<Branch> branches(QueueAccount queue) {
        List<Branch> annotated = queue.terms().manners().branches();
        return !annotated.isEmpty()
                ? annotated
                : queue.lineage().reversed().stream()
                        .map(each -> new Branch(each.name(), each.terms().weight()))
                        .toList();
    }

    private void level(Fork fork) {
        Collection<Fork> children = fork.children.values();
        children.forEach(this::level);
        double lowest = children.stream()
                .filter(child -> !child.sated)
                .mapToDouble(child -> cluster.shareOf(child.levelled) / child.weight)
                .filter(share -> share > 0)
                .min()
                .orElse(0);
        for (Fork child : children) {
            double own = cluster.shareOf(child.levelled) / child.weight;
            double scale = child.sated || own == 0 ? 1 : lowest / own;
            fork.levelled = fork.levelled.plus(
                    Amounts.of(child.levelled.size(), resource -> Math.round(child.levelled.get(resource) * scale)));
            fork.sated &= child.sated;
        }
    }
}
