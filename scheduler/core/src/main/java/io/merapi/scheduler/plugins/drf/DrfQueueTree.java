package io.merapi.scheduler.plugins.drf;

import static java.util.Objects.requireNonNull;

import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.Pool;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.facts.QueueFacts.HierarchyLevel;
import io.merapi.scheduler.resources.ResourceVector;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * The weighted tree of queues for hierarchical DRF, with the usage of each subtree. A queue's path comes from its
 * hierarchy annotations, or else from its parents. The tree is rebuilt when usage or queues have changed.
 */
final class DrfQueueTree {
    /** A queue, or a level of the hierarchy above queues. */
    private static final class TreeNode {
        final double weight;
        final Map<String, TreeNode> children = new TreeMap<>();
        ResourceVector used = ResourceVector.NONE;

        /**
         * The usage with each unsaturated child scaled down to the lowest share among them, so that one child that is
         * far ahead does not hold back its siblings.
         */
        ResourceVector scaledUsage = ResourceVector.NONE;

        /** Whether no pending pod below this node fits in the free capacity. */
        boolean saturated = true;

        TreeNode(double weight) {
            this.weight = weight;
        }
    }

    private final ClusterCache cache;
    private final Map<QueueInfo, List<TreeNode>> paths = new HashMap<>();
    private long builtAtVersion = -1;

    DrfQueueTree(ClusterCache cache) {
        this.cache = cache;
    }

    /** Like {@link #weightedShare}, but with the usage of inner nodes scaled for ordering. */
    double scaledWeightedShare(QueueInfo queue, QueueInfo other) {
        TreeNode branch = branch(queue, other);
        return cache.dominantShareOf(branch.scaledUsage) / branch.weight;
    }

    /**
     * The dominant share per weight of the subtree that holds {@code queue} but not {@code other}, with {@code change}
     * added to its usage.
     */
    double weightedShare(QueueInfo queue, QueueInfo other, ResourceVector change) {
        TreeNode branch = branch(queue, other);
        return cache.dominantShareOf(branch.used.plus(change)) / branch.weight;
    }

    /**
     * The first node on the queue's path that is not on the other's. One exists, because each queue has its own leaf.
     */
    private TreeNode branch(QueueInfo queue, QueueInfo other) {
        if (builtAtVersion != cache.queues().usageVersion() + cache.layoutVersion()) {
            builtAtVersion = cache.queues().usageVersion() + cache.layoutVersion();
            build();
        }
        List<TreeNode> theirs = requireNonNull(paths.get(other));
        return requireNonNull(paths.get(queue)).stream()
                .filter(node -> !theirs.contains(node))
                .findFirst()
                .orElseThrow();
    }

    private void build() {
        paths.clear();
        var root = new TreeNode(1);
        ResourceVector free = Pool.sum(cache.nodes().pools(), Pool::free);
        for (QueueInfo queue : cache.queues().all()) {
            List<TreeNode> path = new ArrayList<>(List.of(root));
            for (HierarchyLevel level : queue.weightedPath()) {
                path.add(path.getLast().children.computeIfAbsent(level.name(), _ -> new TreeNode(level.weight())));
            }
            TreeNode leaf = path.getLast().children.computeIfAbsent("/" + queue.name(), _ -> new TreeNode(1));
            path.add(leaf);
            leaf.scaledUsage = queue.ownUsage().used();
            leaf.saturated = queue.demand().keySet().stream()
                    .flatMap(waiting -> waiting.shapes().stream())
                    .noneMatch(shape -> shape.request().fitsIn(free));
            path.forEach(node -> node.used = node.used.plus(queue.ownUsage().used()));
            paths.put(queue, path);
        }
        computeScaledUsage(root);
    }

    private void computeScaledUsage(TreeNode node) {
        Collection<TreeNode> children = node.children.values();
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
            node.scaledUsage = node.scaledUsage.plus(ResourceVector.of(
                    child.scaledUsage.size(), resource -> Math.round(child.scaledUsage.get(resource) * scale)));
            node.saturated &= child.saturated;
        }
    }
}
