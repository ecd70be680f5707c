package io.merapi.scheduler.cache;

import io.merapi.api.queuepolicy.EffectivePolicy;
import io.merapi.scheduler.facts.QueueFacts;
import io.merapi.scheduler.facts.QueueFacts.HierarchyLevel;
import io.merapi.scheduler.resources.ResourceVector;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.OptionalInt;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A queue, its place in the tree, and what is charged to it. */
public final class QueueInfo {
    private final QueueCache tree;
    private final Map<Pool, ResourceVector> usedByPool = new HashMap<>();
    private final Map<WaitingPods, Long> demand = new LinkedHashMap<>();
    private final Map<PodSetKey, Long> waitingForDevices = new LinkedHashMap<>(0);
    private final StatusWriteCache<Map<String, Long>> statusWrites = new StatusWriteCache<>();
    final List<QueueInfo> children = new ArrayList<>();
    QueueFacts facts;
    EffectivePolicy policy = EffectivePolicy.NONE;

    @Nullable
    QueueInfo parent;

    QueueUsage own = QueueUsage.ZERO;
    QueueUsage total = QueueUsage.ZERO;
    ResourceVector guarantee = ResourceVector.NONE;
    Map<Integer, Long> capability = Map.of();
    Map<Integer, Long> deserved = Map.of();
    private final Set<Gang> activeGangs = new LinkedHashSet<>();
    private final Map<Gang, Integer> movedGangs = new LinkedHashMap<>(0);
    /** How many of its assignments take each amount of a shared card. */
    private final NavigableMap<Long, Integer> cardParts = new TreeMap<>();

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

    /** What the QueuePolicies of this queue, of its ancestors and of root add up to. */
    public EffectivePolicy policy() {
        return policy;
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
        var path = new ArrayList<QueueInfo>();
        for (QueueInfo queue = this; queue != null; queue = queue.parent) {
            path.add(queue);
        }
        return path;
    }

    /** This queue and its ancestors, up to but not including the first that the other queue is also under. */
    public List<QueueInfo> pathToCommonAncestor(QueueInfo other) {
        List<QueueInfo> apart = pathToRoot();
        apart.removeAll(other.pathToRoot());
        return apart;
    }

    /** Its path from the top of the tree, with the weights: from its hierarchy annotations, or else from its parents. */
    public List<HierarchyLevel> weightedPath() {
        List<HierarchyLevel> annotated = spec().options().hierarchy();
        return !annotated.isEmpty()
                ? annotated
                : pathToRoot().reversed().stream()
                        .map(each -> new HierarchyLevel(each.name(), each.spec().weight()))
                        .toList();
    }

    /** The usage of this queue and its descendants. */
    public QueueUsage usage() {
        return total;
    }

    /** The usage of this queue alone. */
    public QueueUsage ownUsage() {
        return own;
    }

    /** What this queue alone, without its descendants, uses in the pool. */
    public ResourceVector usedIn(Pool pool) {
        return usedByPool.getOrDefault(pool, ResourceVector.NONE);
    }

    /** The most that one of its own pods takes of one shared card, or 0 if none has such a card. */
    public long largestCardPart() {
        return cardParts.isEmpty() ? 0 : cardParts.lastKey();
    }

    /** The limit of each resource that has one. */
    public Map<Integer, Long> capability() {
        return capability;
    }

    public ResourceVector guarantee() {
        return guarantee;
    }

    /** Whether the guarantee names some of these resources, and has enough left of all those that it names. */
    public boolean isGuaranteed(ResourceVector asked) {
        int[] covered = guarantee
                .positiveResources()
                .filter(resource -> asked.get(resource) > 0)
                .toArray();
        return covered.length > 0
                && Arrays.stream(covered)
                        .allMatch(resource -> asked.get(resource)
                                <= guarantee.get(resource) - total.used().get(resource));
    }

    /** How many pods wait for capacity. */
    public Map<WaitingPods, Long> demand() {
        return demand;
    }

    /** How many of its waiting pods there are of each pod set that has ResourceClaims. */
    public Map<PodSetKey, Long> waitingForDevices() {
        return waitingForDevices;
    }

    /** What the queue uses, plus what its waiting pods ask for. */
    public ResourceVector requested() {
        ResourceVector requested = own.used();
        for (var entry : demand.entrySet()) {
            requested = requested.plus(entry.getKey().shapes().getFirst().request(), entry.getValue());
        }
        return requested;
    }

    /**
     * A resource of which the bound pods use more than the capability allows, as after a resize. Such a queue starts
     * nothing.
     */
    public OptionalInt overCapability() {
        for (var limit : capability.entrySet()) {
            int resource = limit.getKey();
            if (total.used().get(resource) - total.held().get(resource) > limit.getValue()) {
                return OptionalInt.of(resource);
            }
        }
        return OptionalInt.empty();
    }

    /**
     * Whether this queue and its ancestors would be within their capability. The resources in {@code asked} are judged
     * at the usage that {@code use} gives, and all others at the present usage.
     */
    public boolean isWithinCapability(ResourceVector asked, Function<QueueInfo, ResourceVector> use) {
        return pathToRoot().stream()
                .allMatch(queue -> queue.overCapability().isEmpty()
                        && queue.capability.entrySet().stream()
                                .allMatch(limit -> asked.get(limit.getKey()) == 0
                                        || use.apply(queue).get(limit.getKey()) <= limit.getValue()));
    }

    /** The resources, limited to its capability and to that of each ancestor. */
    public ResourceVector capped(ResourceVector resourceVector) {
        List<QueueInfo> path = pathToRoot();
        return ResourceVector.of(
                resourceVector.size(),
                resource -> path.stream()
                        .mapToLong(owner -> owner.capability.getOrDefault(resource, Long.MAX_VALUE))
                        .reduce(resourceVector.get(resource), Math::min));
    }

    public StatusWriteCache<Map<String, Long>> statusWrites() {
        return statusWrites;
    }

    /** Its spec.deserved, limited to its capability and raised to its guarantee. */
    public Map<Integer, Long> deserved() {
        return deserved;
    }

    /** Its own gangs that have any assignment. */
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

    /** The number of gangs that have pods or assignments in this queue or its descendants. */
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

    /** Records that a reservation has given capability back. No node need have gained capacity by that. */
    void reservationEnded() {
        tree.events.record(ClusterEvent.RESERVED_CAPABILITY_RELEASED);
    }

    void addWaitingForDevices(Map<PodSetKey, Integer> pods, int sign) {
        pods.forEach((podSetKey, count) ->
                waitingForDevices.merge(podSetKey, (long) sign * count, (a, b) -> a + b == 0 ? null : a + b));
    }

    void addDemand(WaitingPods waiting, long pods) {
        tree.events.record(ClusterEvent.QUEUE_USAGE_CHANGED);
        demand.merge(waiting, pods, (a, b) -> a + b == 0 ? null : a + b);
    }

    void charge(@Nullable Pool pool, Assignment assignment, int sign) {
        if (pool != null) {
            ResourceVector used = usedIn(pool).plus(assignment.request(), sign);
            usedByPool.compute(pool, (_, _) -> used.isZero() ? null : used);
        }
        if (!assignment.booking().isNone()) {
            cardParts.merge(assignment.booking().largestPart(), sign, (a, b) -> a + b == 0 ? null : a + b);
        }
        addUsage(QueueUsage.of(assignment), sign);
        if (assignment.pod != null) {
            tree.usageMeter.podChanged(assignment.pod);
        }
        tree.users.charge(this, assignment, sign);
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
