package io.merapi.scheduler.pastuse;

import static java.util.Objects.requireNonNull;

import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.facts.QueueFacts.HierarchyLevel;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The branches of the weighted tree of queues. Two queues are compared by the branches at which their paths part. */
final class QueueBranches {
    /** The queues below one node of the tree. Branches are equal only if they are the same. */
    static final class Branch {
        final double weight;
        final List<QueueInfo> queues = new ArrayList<>(1);
        private final Map<String, Branch> children = new HashMap<>(0);

        private Branch(double weight) {
            this.weight = weight;
        }
    }

    private final Branch root = new Branch(1);
    private final Map<QueueInfo, List<Branch>> paths = new HashMap<>();

    /** Without {@code hierarchy}, each queue is a branch of its own. */
    QueueBranches(Collection<QueueInfo> queues, boolean hierarchy) {
        for (QueueInfo queue : queues) {
            List<Branch> path = new ArrayList<>();
            Branch above = root;
            for (HierarchyLevel level : hierarchy ? queue.weightedPath() : List.<HierarchyLevel>of()) {
                above = above.children.computeIfAbsent(level.name(), _ -> new Branch(level.weight()));
                path.add(above);
            }
            path.add(new Branch(hierarchy ? 1 : queue.spec().weight()));
            path.forEach(branch -> branch.queues.add(queue));
            paths.put(queue, path);
        }
    }

    /** The fraction that each of the queues is due, if they are all that want any. */
    Map<QueueInfo, Double> partsByWeight(Collection<QueueInfo> queues) {
        Map<Branch, Double> weightsBelow = new HashMap<>();
        Set<Branch> counted = new HashSet<>();
        for (QueueInfo queue : queues) {
            Branch above = root;
            for (Branch branch : requireNonNull(paths.get(queue))) {
                weightsBelow.merge(above, counted.add(branch) ? branch.weight : 0, Double::sum);
                above = branch;
            }
        }
        Map<QueueInfo, Double> parts = new HashMap<>();
        for (QueueInfo queue : queues) {
            double part = 1;
            Branch above = root;
            for (Branch branch : requireNonNull(paths.get(queue))) {
                part *= branch.weight / requireNonNull(weightsBelow.get(above));
                above = branch;
            }
            parts.put(queue, part);
        }
        return parts;
    }

    /** The branches that have the queue, from the largest to its own. */
    List<Branch> pathOf(QueueInfo queue) {
        return requireNonNull(paths.get(queue));
    }

    /** The largest branch that has the queue and not the other, or the queue's own if they are the same. */
    Branch apartFrom(QueueInfo queue, QueueInfo other) {
        List<Branch> own = requireNonNull(paths.get(queue));
        List<Branch> theirs = requireNonNull(paths.get(other));
        int level = 0;
        while (level < own.size() - 1 && own.get(level).equals(theirs.get(level))) {
            level++;
        }
        return own.get(level);
    }
}
