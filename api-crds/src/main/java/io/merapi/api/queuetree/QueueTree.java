package io.merapi.api.queuetree;

import io.merapi.api.Keys;
import io.merapi.api.WireValues;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The tree that queues form through spec.parent. The webhook rejects a missing parent and a cycle, but stored queues
 * can have either, so every traversal here terminates on both.
 *
 * @param <Q> the caller's own type for a queue
 */
public final class QueueTree<Q> {
    private final Function<Q, String> nameOf;
    private final Function<Q, String> parentNameOf;
    private final SortedMap<String, Q> byName = new TreeMap<>();
    private final Map<String, List<Q>> children = new HashMap<>();

    /**
     * Of two queues with one name, the later replaces the earlier.
     *
     * @param specParentOf gives spec.parent, which may be empty
     */
    public QueueTree(Collection<Q> queues, Function<Q, String> nameOf, Function<Q, String> specParentOf) {
        this.nameOf = nameOf;
        this.parentNameOf = specParentOf.andThen(QueueTree::parentOrRoot);
        queues.forEach(queue -> byName.put(nameOf.apply(queue), queue));
        byName.forEach((name, queue) -> {
            String parent = parentNameOf.apply(queue);
            if (!isRoot(name) && !parent.equals(name)) {
                children.computeIfAbsent(parent, _ -> new ArrayList<>()).add(queue);
            }
        });
    }

    public static boolean isRoot(String name) {
        return name.equals(Keys.ROOT_QUEUE);
    }

    /** A queue that names no parent is a child of root. */
    public static String parentOrRoot(@Nullable String specParent) {
        return WireValues.textOr(specParent, Keys.ROOT_QUEUE);
    }

    /** In order of name. */
    public Collection<Q> all() {
        return byName.values();
    }

    public Optional<Q> find(String name) {
        return Optional.ofNullable(byName.get(name));
    }

    /** The queues that name this one as their parent, in order of name. The parent need not exist. */
    public List<Q> children(String name) {
        return children.getOrDefault(name, List.of());
    }

    /** Only a leaf accepts jobs. Root is never one, even without children. */
    public boolean isLeaf(String name) {
        return !isRoot(name) && !children.containsKey(name);
    }

    /**
     * The queue and then its ancestors, nearest first. The list ends before root, a missing queue, or a repeat in a
     * cycle.
     */
    public List<Q> lineage(Q queue) {
        var lineage = new LinkedHashMap<String, Q>();
        Q next = queue;
        while (next != null && !isRoot(nameOf.apply(next)) && lineage.putIfAbsent(nameOf.apply(next), next) == null) {
            next = byName.get(parentNameOf.apply(next));
        }
        return List.copyOf(lineage.values());
    }

    /**
     * The parent for accounting, in which each queue must have a finite chain of ancestors. It is empty for a top-level
     * queue: root, a child of root, a queue whose parent is missing, and in each cycle the queue whose name sorts last.
     */
    public Optional<Q> effectiveParent(Q queue) {
        List<Q> lineage = lineage(queue);
        if (lineage.size() < 2) {
            return Optional.empty();
        }
        String name = nameOf.apply(queue);
        boolean breaksCycle = parentNameOf.apply(lineage.getLast()).equals(name)
                && lineage.stream().allMatch(member -> nameOf.apply(member).compareTo(name) <= 0);
        return breaksCycle ? Optional.empty() : Optional.of(lineage.get(1));
    }

    /**
     * The descendants of the queue, one list for each level. The children of a queue that fails {@code descendInto} are
     * left out.
     */
    public List<List<Q>> levelsBelow(Q queue, Predicate<Q> descendInto) {
        String name = nameOf.apply(queue);
        var levels = new ArrayList<List<Q>>();
        List<Q> level = children(name);
        while (!level.isEmpty()) {
            levels.add(level);
            level = level.stream()
                    .filter(descendInto)
                    .flatMap(parent -> children(nameOf.apply(parent)).stream())
                    .filter(child -> !nameOf.apply(child).equals(name))
                    .toList();
        }
        return levels;
    }
}
