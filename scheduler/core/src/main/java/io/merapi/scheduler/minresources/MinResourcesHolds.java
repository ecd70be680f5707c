package io.merapi.scheduler.minresources;

import static java.util.Objects.requireNonNullElse;

import io.merapi.api.placement.NodeConstraints;
import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.PodStage;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.cache.QueueUsage;
import io.merapi.scheduler.cache.Shape;
import io.merapi.scheduler.facts.PodGroupFacts;
import io.merapi.scheduler.feature.CurrentCycle;
import io.merapi.scheduler.framework.Framework;
import io.merapi.scheduler.hold.CapacityHold;
import io.merapi.scheduler.hold.CapacityHold.Cause;
import io.merapi.scheduler.hold.HoldRegistry;
import io.merapi.scheduler.placement.GangRequest;
import io.merapi.scheduler.placement.NodeClassSet;
import io.merapi.scheduler.placement.Placer;
import io.merapi.scheduler.queueing.PendingBucket;
import io.merapi.scheduler.queueing.SchedulingSignature;
import io.merapi.scheduler.resources.ResourceIndex;
import io.merapi.scheduler.resources.ResourceVector;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The holds of groups whose minResources cover pods that they have not created, such as a Spark driver's executors.
 * Those pods are not known, so a hold has no assignments. It is a sum over the nodes where the group's other pods may
 * run.
 */
public final class MinResourcesHolds {
    /** A group that has left its minResources unused for this long is idle, and others need not wait for it. */
    static final Duration LIFETIME = Duration.ofMinutes(10);

    private static final int MAX_SHAPES = 8;

    /**
     * The part of a scheduling signature that says how the holds apply to a waiting gang.
     *
     * @param heldResources the resources of which it holds some itself
     * @param driverMinResources for an enqueued group whose driver has yet to start, its minResources
     */
    public record MinResourcesKey(Set<Integer> heldResources, ResourceVector driverMinResources)
            implements SchedulingSignature.Part {
        private static final MinResourcesKey NONE = new MinResourcesKey(Set.of(), ResourceVector.NONE);

        static MinResourcesKey of(PendingBucket bucket) {
            return requireNonNullElse(bucket.signature().part(MinResourcesKey.class), NONE);
        }
    }

    /**
     * Holds with equal keys are summed. Every hold keeps other groups from being enqueued, and a {@code running} one
     * also keeps their pods from being placed.
     */
    record HoldKey(QueueInfo queue, List<Shape> scope, int priority, boolean running) {}

    private record Entry(CapacityHold hold, HoldKey key, boolean inForce, long layoutVersion) {}

    private final ClusterCache cache;
    private final Framework framework;
    private final Placer placer;
    private final HoldRegistry holdRegistry;
    private final MinResourcesFairShareLimit shares;
    private final Map<Gang, Entry> byGang = new HashMap<>();
    private final Map<QueueInfo, Map<HoldKey, ResourceVector>> sums = new LinkedHashMap<>();
    private boolean shrunk;

    public MinResourcesHolds(
            ClusterCache cache,
            Framework framework,
            Placer placer,
            HoldRegistry holdRegistry,
            MinResourcesFairShareLimit shares) {
        this.cache = cache;
        this.framework = framework;
        this.placer = placer;
        this.holdRegistry = holdRegistry;
        this.shares = shares;
    }

    /** The sums of the holds that are in force, by queue. */
    Map<QueueInfo, Map<HoldKey, ResourceVector>> sums() {
        return sums;
    }

    /** Whether a hold has shrunk or ended since the last call. */
    boolean takeShrunk() {
        boolean taken = shrunk;
        shrunk = false;
        return taken;
    }

    /** Updates the hold of a running gang. {@code unused} is the part of its minResources that it has no pods for. */
    public void reconcileRunning(Gang gang, ResourceVector unused) {
        boolean allCame = gang.minResources().get(ResourceIndex.PODS) > 0 && unused.get(ResourceIndex.PODS) == 0;
        if (!unused.isZero() && !allCame) {
            set(gang, unused, true);
        } else if (isRunning(gang)) {
            forget(gang);
        }
    }

    /**
     * Updates the hold of a gang that is only enqueued, and returns what is to be charged to its queue. That ends with
     * the hold, except for a vcjob, whose later tasks may come at any time.
     */
    public QueueUsage reconcileInqueue(Gang gang, QueueUsage inqueue) {
        if (!isRunning(gang)) {
            set(gang, inqueue.awaitingPods(), false);
        }
        Entry entry = byGang.get(gang);
        return entry == null || entry.inForce() || gang.expectedPods().isVcjob()
                ? inqueue
                : QueueUsage.ofInqueue(ResourceVector.NONE, inqueue.awaitingCapacity(), inqueue.elastic());
    }

    public void forget(Gang gang) {
        holdRegistry.release(gang, Cause.MIN_RESOURCES);
        addToSums(byGang.remove(gang), -1);
    }

    private boolean isRunning(Gang gang) {
        Entry entry = byGang.get(gang);
        return entry != null && entry.key().running();
    }

    private void set(Gang gang, ResourceVector unused, boolean running) {
        QueueInfo queue = gang.queue();
        if (queue == null || unused.isZero()) {
            forget(gang);
            return;
        }
        // Of the derived resources, only those that the group names itself are held, as merapi.io/gpu may be.
        ResourceVector amount = cache.resources().withoutDerived(unused).max(unused.min(gang.minResources()));
        Entry before = byGang.get(gang);
        Entry same = before != null
                        && before.hold().amount().equals(amount)
                        && before.key().running() == running
                ? before
                : null;
        var hold = new CapacityHold(
                Cause.MIN_RESOURCES,
                gang,
                queue,
                amount,
                same != null && same.layoutVersion() == cache.layoutVersion()
                        ? same.hold().scope()
                        : scope(gang, queue),
                same != null ? same.hold().end() : cache.now().plus(LIFETIME));
        var holdKey = new HoldKey(queue, hold.scope(), cache.gangs().priority(gang), running);
        var after = new Entry(hold, holdKey, holdRegistry.keep(hold), cache.layoutVersion());
        if (!after.equals(before)) {
            byGang.put(gang, after);
            addToSums(after, 1);
            addToSums(before, -1);
        }
    }

    /**
     * The pods whose nodes the hold applies to, or none for all nodes. If the nodes that its pods select are too small
     * for the whole group, the other pods must be meant for other nodes, as GPU executors beside a CPU driver are.
     */
    private List<Shape> scope(Gang gang, QueueInfo queue) {
        if (gang.expectedPods().isVcjob()) {
            return List.of();
        }
        Set<NodeConstraints> seen = new HashSet<>();
        List<Shape> pods = gang.pods().in(PodStage.WITH_ASSIGNMENT).stream()
                .map(pod -> pod.podSetKey().shape())
                .filter(shape -> seen.add(shape.constraints()))
                .limit(MAX_SHAPES)
                .toList();
        NodeClassSet nodes = NodeClassSet.of(placer, framework.usablePools(queue, cache.nodes()), pods);
        return gang.minResources().fitsIn(nodes.allocatable()) ? pods : List.of();
    }

    private void addToSums(@Nullable Entry entry, int sign) {
        if (entry != null && entry.inForce()) {
            QueueInfo queue = entry.key().queue();
            Map<HoldKey, ResourceVector> own = sums.computeIfAbsent(queue, _ -> new LinkedHashMap<>());
            ResourceVector sum = own.getOrDefault(entry.key(), ResourceVector.NONE)
                    .plus(entry.hold().amount(), sign);
            own.compute(entry.key(), (_, _) -> sum.isZero() ? null : sum);
            sums.remove(queue, Map.of());
            shares.setHolding(queue, !own.isEmpty());
            shrunk |= sign < 0;
        }
    }

    public @Nullable MinResourcesKey keyOf(Gang gang, GangRequest request, CurrentCycle cycle) {
        Entry entry = byGang.get(gang);
        if (entry != null && entry.inForce() && entry.key().running()) {
            return new MinResourcesKey(
                    entry.hold().amount().positiveResources().boxed().collect(Collectors.toSet()), ResourceVector.NONE);
        }
        PodGroupFacts group = gang.facts();
        boolean driver = group != null
                && gang.lifecycle().isEnqueued()
                && isWaitingDriver(gang, request)
                // After that time the driver need not wait for its whole group to fit. A stream of smaller groups could
                // otherwise keep it out for ever.
                && !cycle.isDue(
                        group.created()
                                .plus(framework
                                        .config()
                                        .actionSettings()
                                        .reservation()
                                        .holdFor()),
                        gang);
        return driver ? new MinResourcesKey(Set.of(), gang.minResources()) : null;
    }

    /** Whether the gang waits to start one pod, which will create the others that its minResources cover. */
    public static boolean isWaitingDriver(Gang gang, GangRequest request) {
        return !gang.expectedPods().isVcjob()
                && gang.used().isZero()
                && gang.minimum().total() == 1
                && !gang.minResources().fitsIn(request.minResources());
    }
}
