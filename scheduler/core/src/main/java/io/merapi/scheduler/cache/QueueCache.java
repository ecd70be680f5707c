package io.merapi.scheduler.cache;

import io.merapi.api.queuepolicy.EffectivePolicy;
import io.merapi.api.queuepolicy.PolicyRules;
import io.merapi.api.queuetree.QueueTree;
import io.merapi.scheduler.facts.QueueFacts;
import io.merapi.scheduler.resources.ResourceIndex;
import io.merapi.scheduler.resources.ResourceVector;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The tree of queues. A queue whose parent is missing, or that would close a loop, is put at the top, so that it harms
 * no other.
 */
public final class QueueCache {
    private final ResourceIndex resources;
    private final Map<String, QueueInfo> byName = new TreeMap<>();
    private final Map<String, PolicyRules> policies = new TreeMap<>();
    final Set<QueueInfo> dirty = new LinkedHashSet<>();
    QueueUsage total = QueueUsage.ZERO;
    final ClusterEventCounters events;
    final PodUsageMeter usageMeter;
    int reservations;
    final UserCache users = new UserCache();
    private List<QueueInfo> fifo = List.of();
    private List<QueueInfo> guaranteed = List.of();

    QueueCache(ResourceIndex resources, ClusterEventCounters events, PodUsageMeter usageMeter) {
        this.usageMeter = usageMeter;
        this.events = events;
        this.resources = resources;
    }

    public @Nullable QueueInfo named(String name) {
        return byName.get(name);
    }

    public Collection<QueueInfo> all() {
        return byName.values();
    }

    /** Every QueuePolicy, in order of name. Its queue need not exist. */
    public Collection<PolicyRules> policies() {
        return policies.values();
    }

    /** The queues that have a guarantee. */
    public List<QueueInfo> guaranteed() {
        return guaranteed;
    }

    /** Rises whenever any queue's usage or demand changes, also within a trial. */
    public long usageVersion() {
        return events.count(ClusterEvent.QUEUE_USAGE_CHANGED);
    }

    /** The queues whose jobs start strictly in order. */
    public List<QueueInfo> fifo() {
        return fifo;
    }

    /** The resources of the bound pods in the queue and in its descendants. */
    public ResourceVector allocated(QueueInfo queue) {
        QueueUsage queueUsage = isRoot(queue) ? total : queue.total;
        return queueUsage.used().minus(queueUsage.held());
    }

    /** The queues whose status may have changed since the last call. */
    public List<QueueInfo> takeDirty() {
        var taken = List.copyOf(dirty);
        dirty.clear();
        return taken;
    }

    /** Returns true if the spec changed, in which case {@link #rebuildTree} must follow. */
    boolean update(QueueFacts facts) {
        QueueInfo queue = byName.get(facts.ref().name());
        boolean changed = queue == null || !queue.spec().equals(facts.spec());
        if (queue == null) {
            queue = new QueueInfo(this, facts);
            byName.put(queue.name(), queue);
        }
        queue.facts = facts;
        queue.statusWrites().observe(facts.allocated());
        dirty.add(queue);
        return changed;
    }

    void remove(String name) {
        QueueInfo queue = byName.remove(name);
        if (queue != null) {
            queue.parent = null;
        }
    }

    /** Sets a policy, or with null removes it. If that returns true, {@link #resolvePolicies} must follow. */
    boolean updatePolicy(String name, @Nullable PolicyRules rules) {
        return !Objects.equals(rules, rules == null ? policies.remove(name) : policies.put(name, rules));
    }

    /** Gives each queue its effective policy, and returns the names of those for which that changed. */
    List<String> resolvePolicies() {
        var changed = new ArrayList<String>();
        for (QueueInfo queue : all()) {
            EffectivePolicy policy = policies.isEmpty()
                    ? EffectivePolicy.NONE
                    : EffectivePolicy.of(queue.name(), this::specParentOf, policies::get);
            if (!policy.equals(queue.policy)) {
                queue.policy = policy;
                changed.add(queue.name());
            }
        }
        return changed;
    }

    private @Nullable String specParentOf(String name) {
        QueueInfo queue = byName.get(name);
        return queue == null ? null : queue.spec().parent();
    }

    void rebuildTree() {
        events.record(ClusterEvent.QUEUE_CHANGED);
        for (QueueInfo queue : all()) {
            queue.parent = null;
            queue.children.clear();
            queue.total = QueueUsage.ZERO;
            queue.guarantee = resources.toVector(queue.spec().guarantee());
            queue.capability = new TreeMap<>();
            new TreeMap<>(queue.spec().capability())
                    .forEach((name, limit) ->
                            queue.capability.put(resources.position(name), ResourceIndex.scaled(name, limit)));
            queue.deserved = new TreeMap<>();
            new TreeMap<>(queue.spec().deserved())
                    .forEach((name, amount) -> queue.deserved.put(
                            resources.position(name),
                            ResourceIndex.scaled(
                                    name,
                                    Math.min(amount, queue.spec().capability().getOrDefault(name, amount)))));
            queue.guarantee
                    .positiveResources()
                    .forEach(resource -> queue.deserved.merge(resource, queue.guarantee.get(resource), Math::max));
        }
        var tree = new QueueTree<>(all(), QueueInfo::name, queue -> queue.spec().parent());
        for (QueueInfo queue : all()) {
            tree.effectiveParent(queue).ifPresent(parent -> {
                queue.parent = parent;
                parent.children.add(queue);
            });
        }
        all().forEach(queue -> queue.pathToRoot().forEach(above -> above.total = above.total.plus(queue.own, 1)));
        guaranteed = all().stream()
                .filter(queue -> !queue.guarantee.isZero() && !isRoot(queue))
                .toList();
        fifo = all().stream().filter(queue -> queue.spec().options().fifo()).toList();
        events.record(ClusterEvent.QUEUE_USAGE_CHANGED);
        dirty.addAll(all());
    }

    private static boolean isRoot(QueueInfo queue) {
        return QueueTree.isRoot(queue.name());
    }
}
