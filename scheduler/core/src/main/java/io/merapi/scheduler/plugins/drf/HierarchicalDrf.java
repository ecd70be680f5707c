package io.merapi.scheduler.plugins.drf;

import static java.util.Objects.requireNonNull;

import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.Pool;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.facts.QueueFacts.HierarchyLevel;
import io.merapi.scheduler.framework.QueueOrderKey;
import io.merapi.scheduler.framework.QueueOrderPlugin;
import io.merapi.scheduler.framework.ReclaimPlugin;
import io.merapi.scheduler.framework.ReclaimRequest;
import io.merapi.scheduler.resources.ResourceVector;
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
public final class HierarchicalDrf implements QueueOrderPlugin, ReclaimPlugin {
    private static final class TreeNode {
        final double weight;
        final Map<String, TreeNode> children = new TreeMap<>();
        ResourceVector used = ResourceVector.NONE;

        /** Its use as it would be if its hungry children were level, so that one far ahead does not hold back the others. */
        ResourceVector scaledUsage = ResourceVector.NONE;

        boolean saturated = true;

        TreeNode(double weight) {
            this.weight = weight;
        }
    }

    private final ClusterCache cache;
    private final Map<QueueInfo, List<TreeNode>> paths = new HashMap<>();
    private long builtAt = -1;

    public HierarchicalDrf(ClusterCache cache) {
        this.cache = cache;
    }

    @Override
    public int compareQueues(QueueOrderKey a, QueueOrderKey b) {
        if (a.queue().equals(b.queue())) {
            return 0;
        }
        TreeNode first = branch(a.queue(), b.queue());
        TreeNode second = branch(b.queue(), a.queue());
        return Double.compare(
                cache.dominantShareOf(first.scaledUsage) / first.weight,
                cache.dominantShareOf(second.scaledUsage) / second.weight);
    }

    @Override
    public boolean mayReclaim(ReclaimRequest request, QueueInfo victim, ResourceVector more) {
        return weightedShare(request.reclaimer(), victim, more)
                <= weightedShare(victim, request.reclaimer(), victim.reserved());
    }

    @Override
    public boolean isReclaimable(
            ReclaimRequest request,
            QueueInfo victim,
            ResourceVector loss,
            Collection<Pool> where,
            ResourceVector reserved) {
        return weightedShare(request.reclaimer(), victim, request.requested())
                <= weightedShare(
                        victim,
                        request.reclaimer(),
                        reserved.isZero() ? ResourceVector.NONE.minus(loss) : ResourceVector.NONE);
    }

    @Override
    public boolean mayHaveReclaimable(ReclaimRequest request, QueueInfo victim, ResourceVector reserved) {
        return true;
    }

    private double weightedShare(QueueInfo queue, QueueInfo other, ResourceVector change) {
        TreeNode branch = branch(queue, other);
        return cache.dominantShareOf(branch.used.plus(change)) / branch.weight;
    }

    /** Where the queue's path leaves the other's. Every path ends in a leaf of its own, so it does. */
    private TreeNode branch(QueueInfo queue, QueueInfo other) {
        if (builtAt != cache.queues().postings() + cache.layoutVersion()) {
            builtAt = cache.queues().postings() + cache.layoutVersion();
            build();
        }
        List<TreeNode> theirs = requireNonNull(paths.get(other));
        return requireNonNull(paths.get(queue)).stream()
                .filter(treeNode -> !theirs.contains(treeNode))
                .findFirst()
                .orElseThrow();
    }

    private void build() {
        paths.clear();
        var root = new TreeNode(1);
        ResourceVector free = Pool.sum(cache.nodes().pools(), Pool::free);
        for (QueueInfo queue : cache.queues().all()) {
            List<TreeNode> path = new ArrayList<>(List.of(root));
            for (HierarchyLevel hierarchyLevel : branches(queue)) {
                path.add(path.getLast()
                        .children
                        .computeIfAbsent(hierarchyLevel.name(), _ -> new TreeNode(hierarchyLevel.weight())));
            }
            TreeNode leaf = path.getLast().children.computeIfAbsent("/" + queue.name(), _ -> new TreeNode(1));
            path.add(leaf);
            leaf.scaledUsage = queue.ownUsage().used();
            leaf.saturated = queue.demand().keySet().stream()
                    .flatMap(List::stream)
                    .noneMatch(shape -> shape.request().fitsIn(free));
            path.forEach(treeNode ->
                    treeNode.used = treeNode.used.plus(queue.ownUsage().used()));
            paths.put(queue, path);
        }
        computeScaledUsage(root);
    }

    private static List<HierarchyLevel> branches(QueueInfo queue) {
        List<HierarchyLevel> annotated = queue.spec().options().hierarchy();
        return !annotated.isEmpty()
                ? annotated
                : queue.pathToRoot().reversed().stream()
                        .map(each -> new HierarchyLevel(each.name(), each.spec().weight()))
                        .toList();
    }

    private void computeScaledUsage(TreeNode treeNode) {
        Collection<TreeNode> children = treeNode.children.values();
        children.forEach(this::computeScaledUsage);
        double lowest = children.stream()
                .filter(child -> !child.saturated)
                .mapToDouble(child -> cache.dominantShareOf(child.scaledUsage) / child.weight)
                .filter(share -> share > 0)
                .min()
                .orElse(0);
        for (TreeNode child : children) {
            double own = cache.dominantShareOf(child.scaledUsage) / child.weight;
            double scale = child.saturated || own == 0 ? 1 : lowest / own;
            treeNode.scaledUsage = treeNode.scaledUsage.plus(ResourceVector.of(
                    child.scaledUsage.size(), resource -> Math.round(child.scaledUsage.get(resource) * scale)));
            treeNode.saturated &= child.saturated;
        }
    }
}
