package io.merapi.scheduler.cache;

import io.merapi.scheduler.facts.QueueFacts;
import io.merapi.scheduler.resources.ResourceVector;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A queue, its place in the tree, and what is charged to it. */
public final class QueueInfo {
    private final QueueCache tree;
    private final Map<Pool, ResourceVector> usedByPool = new HashMap<>();
    private final Map<List<Shape>, Long> demand = new LinkedHashMap<>();
    private final StatusWriteCache<Map<String, Long>> statusWrites = new StatusWriteCache<>();
    final List<QueueInfo> children = new ArrayList<>();
    QueueFacts facts;

    @Nullable
    QueueInfo parent;

    QueueUsage own = QueueUsage.ZERO;
    QueueUsage total = QueueUsage.ZERO;
    ResourceVector guarantee = ResourceVector.NONE;
    Map<Integer, Long> capability = Map.of();
    Map<Integer, Long> deserved = Map.of();
    private final Set<Gang> activeGangs = new LinkedHashSet<>();
    private final Map<Gang, Integer> movedGangs = new LinkedHashMap<>(0);
    private ResourceVector reserved = ResourceVector.NONE;

    QueueInfo(QueueCache tree, QueueFacts facts) {
        this.tree = tree;
        this.facts = facts;
    }

    public String name() {
        return facts.ref().name();
    }

    public QueueFacts facts() {
        return facts;
    }

    public QueueFacts.Spec spec() {
        return facts.spec();
    }

    /** Null at the top of the tree. The queue named root is no one's parent here: it stands for the whole cluster. */
    public @Nullable QueueInfo parent() {
        return parent;
    }

    public List<QueueInfo> children() {
        return children;
    }

    /** This queue, then its ancestors. */
    public List<QueueInfo> pathToRoot() {
        var lineage = new ArrayList<QueueInfo>();
        for (QueueInfo queue = this; queue != null; queue = queue.parent) {
            lineage.add(queue);
        }
        return lineage;
    }

    /** The part of its lineage that is not the other's too. */
    public List<QueueInfo> pathToCommonAncestor(QueueInfo other) {
        List<QueueInfo> apart = pathToRoot();
        apart.removeAll(other.pathToRoot());
        return apart;
    }

    /** With its descendants'. */
    public QueueUsage usage() {
        return total;
    }

    /** Without its descendants'. */
    public QueueUsage ownUsage() {
        return own;
    }

    /** Without its descendants'. */
    public ResourceVector usedIn(Pool pool) {
        return usedByPool.getOrDefault(pool, ResourceVector.NONE);
    }

    /** The limit of each resource that has one. */
    public Map<Integer, Long> capability() {
        return capability;
    }

    public ResourceVector guarantee() {
        return guarantee;
    }

    /** How many pods want room, by the shapes that they could take. */
    public Map<List<Shape>, Long> demand() {
        return demand;
    }

    /** What it uses and what it has waiting. */
    public ResourceVector requested() {
        ResourceVector requested = own.used();
        for (var entry : demand.entrySet()) {
            requested = requested.plus(entry.getKey().getFirst().request(), entry.getValue());
        }
        return requested;
    }

    /** A resource of which the bound pods use more than the capability allows, as after a resize. Such a queue starts nothing. */
    public OptionalInt overCapability() {
        for (var limit : capability.entrySet()) {
            int resource = limit.getKey();
            if (total.used().get(resource) - total.held().get(resource) > limit.getValue()) {
                return OptionalInt.of(resource);
            }
        }
        return OptionalInt.empty();
    }

    /** Whether this queue and each above it is within its capability: with that use in the resources that are asked for, and now in all others. */
    public boolean isWithinCapability(ResourceVector asked, Function<QueueInfo, ResourceVector> use) {
        return pathToRoot().stream()
                .allMatch(queue -> queue.overCapability().isEmpty()
                        && queue.capability.entrySet().stream()
                                .allMatch(limit -> asked.get(limit.getKey()) == 0
                                        || use.apply(queue).get(limit.getKey()) <= limit.getValue()));
    }

    /** The amounts, cut to its capability and to that of each queue above it. */
    public ResourceVector capped(ResourceVector resourceVector) {
        List<QueueInfo> lineage = pathToRoot();
        return ResourceVector.of(
                resourceVector.size(),
                resource -> lineage.stream()
                        .mapToLong(owner -> owner.capability.getOrDefault(resource, Long.MAX_VALUE))
                        .reduce(resourceVector.get(resource), Math::min));
    }

    public StatusWriteCache<Map<String, Long>> statusWrites() {
        return statusWrites;
    }

    /** What it is entitled to of each resource that it names, within its capability and no less than its guarantee. */
    public Map<Integer, Long> deserved() {
        return deserved;
    }

    /** Its own gangs that have room. */
    public Set<Gang> activeGangs() {
        return activeGangs;
    }

    /** The gangs that are in another queue now, or in none, and still have pods that are charged to this one. */
    public Set<Gang> movedGangs() {
        return movedGangs.keySet();
    }

    void countMovedGang(Gang gang, int pods) {
        if (movedGangs.merge(gang, pods, (a, b) -> a + b == 0 ? null : a + b) == null) {
            tree.events.record(ClusterEvent.GANG_LEFT_QUEUE);
        }
    }

    /** With its descendants'. */
    public int runningJobs() {
        return activeGangs.size()
                + movedGangs.size()
                + children.stream().mapToInt(QueueInfo::runningJobs).sum();
    }

    /** The capability that is kept for its starving gangs, and for its descendants'. */
    public ResourceVector reserved() {
        if (tree.reservations == 0) {
            return ResourceVector.NONE;
        }
        return children.stream().map(QueueInfo::reserved).reduce(reserved, ResourceVector::plus);
    }

    void reserve(ResourceVector amount, int sign) {
        reserved = reserved.plus(amount, sign);
        tree.reservations += sign;
    }

    void setActive(Gang gang, boolean hasRoom) {
        if (hasRoom) {
            activeGangs.add(gang);
        } else if (activeGangs.remove(gang)) {
            tree.events.record(ClusterEvent.GANG_LEFT_QUEUE);
        }
    }

    /** Capability has been given back, though no node may have gained room. */
    void reopen() {
        tree.events.record(ClusterEvent.RESERVED_CAPABILITY_RELEASED);
    }

    void addDemand(List<Shape> shapes, long pods) {
        tree.events.record(ClusterEvent.QUEUE_USAGE_CHANGED);
        demand.merge(shapes, pods, (a, b) -> a + b == 0 ? null : a + b);
    }

    void charge(@Nullable Pool pool, Assignment assignment, int sign) {
        if (pool != null) {
            ResourceVector used = usedIn(pool).plus(assignment.request(), sign);
            usedByPool.compute(pool, (_, _) -> used.isZero() ? null : used);
        }
        addUsage(QueueUsage.of(assignment), sign);
    }

    void replaceInqueue(QueueUsage before, QueueUsage after) {
        tree.events.recordIf(!before.awaitingPods().fitsIn(after.awaitingPods()), ClusterEvent.MIN_RESOURCES_RELEASED);
        tree.events.recordIf(!before.inqueue().fitsIn(after.inqueue()), ClusterEvent.INQUEUE_RESOURCES_RELEASED);
        if (!before.equals(after)) {
            addUsage(after.plus(before, -1), 1);
        }
    }

    void addUsage(QueueUsage change, int sign) {
        own = own.plus(change, sign);
        tree.events.record(ClusterEvent.QUEUE_USAGE_CHANGED);
        tree.total = tree.total.plus(change, sign);
        for (QueueInfo queue = this; queue != null; queue = queue.parent) {
            queue.total = queue.total.plus(change, sign);
            tree.dirty.add(queue);
        }
    }
}
