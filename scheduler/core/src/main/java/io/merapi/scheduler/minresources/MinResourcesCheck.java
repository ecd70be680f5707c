package io.merapi.scheduler.minresources;

import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.FeatureStates;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.NodeInfo;
import io.merapi.scheduler.cache.Pool;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.cache.Shape;
import io.merapi.scheduler.cache.WaitReason;
import io.merapi.scheduler.feature.CurrentCycle;
import io.merapi.scheduler.feature.RequeueHooks;
import io.merapi.scheduler.framework.Framework;
import io.merapi.scheduler.placement.GangRequest;
import io.merapi.scheduler.placement.NodeClassSet;
import io.merapi.scheduler.placement.PlacementAttempt;
import io.merapi.scheduler.placement.Placer;
import io.merapi.scheduler.queueing.PendingBucket;
import io.merapi.scheduler.queueing.SchedulingQueue;
import io.merapi.scheduler.resources.ResourceVector;
import java.time.Instant;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Keeps waiting gangs off the capacity that {@link MinResourcesHolds} keep for running groups. */
public final class MinResourcesCheck implements RequeueHooks {
    /** When a bucket that waits as HeldForOthers may ignore the holds. */
    private static final class WaitDeadline implements FeatureStates.State {
        Instant time = Instant.MAX;

        static WaitDeadline of(PendingBucket bucket) {
            return bucket.featureStates().get(WaitDeadline.class, WaitDeadline::new);
        }
    }

    private final Predicate<Gang> hasReservation;
    private final ClusterCache cache;
    private final Framework framework;
    private final Placer placer;
    private final SchedulingQueue schedulingQueue;
    private final MinResourcesHolds minResourcesHolds;
    private final MinResourcesFairShareLimit shares;
    private boolean awaited;
    private @Nullable Instant nextRelease;

    public MinResourcesCheck(
            ClusterCache cache,
            Framework framework,
            Placer placer,
            SchedulingQueue schedulingQueue,
            MinResourcesHolds minResourcesHolds,
            MinResourcesFairShareLimit shares,
            Predicate<Gang> hasReservation) {
        this.hasReservation = hasReservation;
        this.cache = cache;
        this.framework = framework;
        this.placer = placer;
        this.schedulingQueue = schedulingQueue;
        this.minResourcesHolds = minResourcesHolds;
        this.shares = shares;
    }

    public boolean isEmpty() {
        return minResourcesHolds.sums().isEmpty();
    }

    /**
     * Why the bucket's first gang may not start, or null. It may start if it leaves the held capacity free. It may also
     * ignore the holds if it has a higher priority, is urgent, has a reservation, or is a holder itself.
     */
    public @Nullable WaitReason check(PendingBucket bucket, PlacementAttempt attempt) {
        if (!appliesTo(bucket)) {
            return null;
        }
        NodeClassSet nodes = nodesOf(bucket);
        ResourceVector whole = MinResourcesHolds.MinResourcesKey.of(bucket).driverMinResources();
        ResourceVector asked =
                whole.fitsIn(nodes.allocatable()) ? attempt.minResources().max(whole) : attempt.minResources();
        // Fair shares are costly and can only make the holds smaller, so they are worked out only if the full holds are
        // in the way.
        Integer scarce = scarce(bucket, nodes, asked, false) == null ? null : scarce(bucket, nodes, asked, true);
        if (scarce != null) {
            awaited = true;
            WaitDeadline deadline = WaitDeadline.of(bucket);
            deadline.time = bucket.waitsFor(WaitReason.Code.HELD_FOR_OTHERS)
                    ? deadline.time
                    : cache.now().plus(MinResourcesHolds.LIFETIME);
            if (deadline.time.isAfter(cache.now()) && (nextRelease == null || deadline.time.isBefore(nextRelease))) {
                nextRelease = deadline.time;
            }
        }
        return scarce == null
                ? null
                : new WaitReason(
                        WaitReason.Code.HELD_FOR_OTHERS,
                        "waiting for free " + cache.resources().name(scarce)
                                + " that is not held for the pods that running groups have yet to create, by their minResources");
    }

    private boolean appliesTo(PendingBucket bucket) {
        Gang gang = bucket.first();
        // A group renews its hold by any change of its usage. A gang waits at most 10 minutes, so that it cannot be
        // kept out for ever that way.
        boolean waitedOut = bucket.waitsFor(WaitReason.Code.HELD_FOR_OTHERS)
                && !WaitDeadline.of(bucket).time.isAfter(cache.now());
        boolean exempt = bucket.signature().urgent() || hasReservation.test(gang) || waitedOut;
        return !isEmpty()
                && (!exempt
                        || MinResourcesHolds.isWaitingDriver(
                                gang, bucket.signature().request()));
    }

    private @Nullable Integer scarce(
            PendingBucket bucket, NodeClassSet nodes, ResourceVector asked, boolean withinShares) {
        ResourceVector held = sum(held(bucket, nodes, holdsInForceFor(bucket), withinShares));
        ResourceVector taken = asked.excessOver(nodes.free().excessOver(held));
        // A driver may have a higher priority than the holders. Its whole group must still fit beside them, or neither
        // group would get all its pods.
        boolean mustFitWhole = !MinResourcesHolds.MinResourcesKey.of(bucket)
                .driverMinResources()
                .isZero();
        return cache.resources()
                .ofMinResources(
                        mustFitWhole
                                ? sum(held(bucket, nodes, MinResourcesHolds.HoldKey::running, withinShares))
                                : held)
                .filter(resource -> taken.get(resource) > 0
                        && !MinResourcesHolds.MinResourcesKey.of(bucket)
                                .heldResources()
                                .contains(resource))
                .findFirst()
                .orElse(null);
    }

    private Predicate<MinResourcesHolds.HoldKey> holdsInForceFor(PendingBucket bucket) {
        int priority = cache.gangs().priority(bucket.first());
        return holdKey -> holdKey.running() && holdKey.priority() >= priority;
    }

    /** Places a gang that may start. If it can use nodes that some holders cannot, it tries those first. */
    public boolean place(PendingBucket bucket, PlacementAttempt attempt) {
        if (!appliesTo(bucket)
                || !MinResourcesHolds.MinResourcesKey.of(bucket).heldResources().isEmpty()) {
            return attempt.place(bucket.first());
        }
        NodeClassSet nodes = nodesOf(bucket);
        Map<NodeInfo, ResourceVector> withheld = new LinkedHashMap<>();
        held(bucket, nodes, holdsInForceFor(bucket), false).forEach((where, amount) -> {
            if (!where.containsAll(nodes)
                    && !attempt.minResources()
                            .plus(amount)
                            .whereExceeding(amount)
                            .fitsIn(where.free())) {
                ResourceVector left = amount;
                for (Iterator<NodeInfo> each = where.nodes().iterator(); !left.isZero() && each.hasNext(); ) {
                    NodeInfo node = each.next();
                    ResourceVector rest =
                            left.excessOver(node.free().excessOver(withheld.getOrDefault(node, ResourceVector.NONE)));
                    if (!rest.equals(left)) {
                        withheld.merge(node, left.minus(rest), ResourceVector::plus);
                    }
                    left = rest;
                }
            }
        });
        withheld.forEach((node, capacity) -> cache.assignments().simulateUse(node, capacity, 1));
        try {
            if (!withheld.isEmpty()
                    && placer.attempt(
                                    bucket.signature().queue(),
                                    bucket.signature().request())
                            .place(bucket.first())) {
                return true;
            }
        } finally {
            withheld.forEach((node, capacity) -> cache.assignments().simulateUse(node, capacity, -1));
        }
        return attempt.place(bucket.first());
    }

    /** The nodes on which the pods that these minResources cover will run, by the same rule as for a running group. */
    public NodeClassSet nodesForTheRest(PendingBucket bucket, ResourceVector minResources) {
        NodeClassSet nodes = nodesOf(bucket);
        return cache.resources().withoutDerived(minResources).fitsIn(nodes.allocatable())
                ? nodes
                : NodeClassSet.of(placer, bucket.pools(), List.of());
    }

    /** What is held on these nodes for pods that have not been created yet, as far as it applies to the bucket. */
    public ResourceVector awaitingPodsOn(NodeClassSet nodes, PendingBucket bucket) {
        awaited |= !isEmpty();
        return sum(held(bucket, nodes, _ -> true, true));
    }

    /** Like {@link #awaitingPodsOn}, for the capability of {@code owner}. */
    public ResourceVector awaitingPodsUnder(QueueInfo owner, PendingBucket bucket) {
        return shares.awaitingPodsUnder(owner, bucket.signature().queue());
    }

    private NodeClassSet nodesOf(PendingBucket bucket) {
        // Asking for a shape's pools may split node classes. That is done first, so that none splits while sets of them
        // are compared.
        minResourcesHolds
                .sums()
                .values()
                .forEach(own -> own.keySet().forEach(holdKey -> holdKey.scope().forEach(placer::pools)));
        return NodeClassSet.of(
                placer,
                bucket.pools(),
                bucket.signature().request().podSets().stream()
                        .map(GangRequest.PodSet::shape)
                        .toList());
    }

    /**
     * How much is held on each part of these nodes. A hold counts there only as far as it does not fit on its other
     * nodes.
     */
    private Map<NodeClassSet, ResourceVector> held(
            PendingBucket bucket,
            NodeClassSet nodes,
            Predicate<MinResourcesHolds.HoldKey> counted,
            boolean withinShares) {
        Map<NodeClassSet, ResourceVector> byScope = new LinkedHashMap<>();
        minResourcesHolds.sums().forEach((queue, own) -> {
            List<Pool> reach = framework.usablePools(queue, cache.nodes());
            ResourceVector taken = ResourceVector.NONE;
            for (var sum : own.entrySet()) {
                List<Shape> pods = sum.getKey().scope();
                NodeClassSet scope = NodeClassSet.of(placer, reach, pods)
                        .where(each -> !pods.isEmpty() || !each.pool().isTainted() || nodes.contains(each));
                if (counted.test(sum.getKey()) && scope.overlaps(nodes)) {
                    ResourceVector amount = sum.getValue();
                    if (withinShares && shares.limits(queue, bucket.signature().queue())) {
                        amount = amount.min(shares.unused(queue, scope.pools(), wanted(bucket))
                                .excessOver(taken));
                    }
                    taken = taken.plus(amount);
                    byScope.merge(scope, amount, ResourceVector::plus);
                }
            }
        });
        Map<NodeClassSet, ResourceVector> held = new LinkedHashMap<>();
        byScope.forEach((scope, amount) -> {
            NodeClassSet shared = scope.where(nodes::contains);
            ResourceVector here =
                    amount.excessOver(scope.where(each -> !nodes.contains(each)).free());
            held.merge(shared, scope.containsAll(nodes) ? here : here.min(shared.free()), ResourceVector::plus);
        });
        return held;
    }

    /** What each queue wants for pods that are not known. */
    private Map<QueueInfo, ResourceVector> wanted(PendingBucket bucket) {
        Map<QueueInfo, ResourceVector> wanted = new HashMap<>();
        minResourcesHolds.sums().forEach((queue, own) -> wanted.put(queue, sum(own)));
        ResourceVector whole = bucket.minResources()
                .max(MinResourcesHolds.MinResourcesKey.of(bucket).driverMinResources());
        wanted.merge(
                bucket.signature().queue(),
                whole.excessOver(bucket.signature().request().minResources()),
                ResourceVector::plus);
        wanted.values().removeIf(ResourceVector::isZero);
        return wanted;
    }

    private static ResourceVector sum(Map<?, ResourceVector> amounts) {
        return amounts.values().stream().reduce(ResourceVector.NONE, ResourceVector::plus);
    }

    /** Requeues the buckets that wait for a hold which has shrunk, ended or become limited. */
    @Override
    public void requeue(CurrentCycle cycle) {
        boolean eased = minResourcesHolds.takeShrunk();
        boolean released = nextRelease != null && !nextRelease.isAfter(cycle.now());
        if (shares.takeOutdated(cycle, !schedulingQueue.all().isEmpty()) || (eased && awaited) || released) {
            schedulingQueue.activate(bucket -> bucket.waitsFor(WaitReason.Code.HELD_FOR_OTHERS)
                    || (bucket.awaitsEnqueue() && bucket.waitsForCapacity() && bucket.scarce() == null));
            awaited = false;
            nextRelease = null;
        }
        if (nextRelease != null && !schedulingQueue.all().isEmpty()) {
            cycle.wakeBy(nextRelease);
        }
    }
}
