package io.merapi.scheduler.status;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.merapi.api.WireValues;
import io.merapi.scheduler.cache.Assignment;
import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.NodeClass;
import io.merapi.scheduler.cache.NodeInfo;
import io.merapi.scheduler.cache.PodInfo;
import io.merapi.scheduler.cache.Pool;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.cache.Shape;
import io.merapi.scheduler.cache.WaitReason;
import io.merapi.scheduler.cards.NodeCards;
import io.merapi.scheduler.facts.PodGroupFacts;
import io.merapi.scheduler.framework.Framework;
import io.merapi.scheduler.framework.JobOrderKey;
import io.merapi.scheduler.hold.CapacityHold;
import io.merapi.scheduler.hold.HoldRegistry;
import io.merapi.scheduler.placement.GangRequest;
import io.merapi.scheduler.placement.PlacementAttempt;
import io.merapi.scheduler.placement.Placer;
import io.merapi.scheduler.placement.UserLimit;
import io.merapi.scheduler.queueing.PendingBucket;
import io.merapi.scheduler.queueing.SchedulingQueue;
import io.merapi.scheduler.queueing.UserOrder;
import io.merapi.scheduler.resources.ResourceIndex;
import io.merapi.scheduler.resources.ResourceVector;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Works out the details that {@code kubectl merapi why} shows for one waiting gang. It looks at every node and gang, so
 * no scheduling cycle uses it.
 */
public record PendingGangExplainer(
        ClusterCache cache,
        Framework framework,
        Placer placer,
        SchedulingQueue schedulingQueue,
        UserOrder userOrder,
        HoldRegistry holds) {
    private record Share(ResourceVector amount, long gpuMemory, boolean kept) {
        Share plus(Share other) {
            return new Share(
                    amount.plus(other.amount), ResourceVector.sum(gpuMemory, other.gpuMemory), kept && other.kept);
        }
    }

    public PendingGangExplanation explain(Gang gang, PendingBucket bucket) {
        PlacementAttempt attempt = bucket.attempt(placer, cache.nodes());
        List<NodeInfo> nodes =
                cache.nodes().all().filter(usable(bucket, attempt)).toList();
        UserLimit userLimit = UserLimit.on(gang, cache).stream()
                .filter(limit ->
                        bucket.waitsForItsUser() && limit.takenBy(bucket.requested()) > Math.max(0, limit.left()))
                .findFirst()
                .orElse(null);
        List<PendingGangExplanation.Limit> limits = userLimit == null ? limits(bucket) : List.of();
        Stream<JobOrderKey> waiting = schedulingQueue.all().stream()
                .filter(other ->
                        other.signature().queue().equals(bucket.signature().queue())
                                && (other.equals(bucket) || isInLine(other, bucket)))
                .flatMap(other -> other.gangs().stream())
                .filter(orderKey -> !orderKey.ready() || orderKey.gang().equals(gang));
        List<Gang> queue =
                userOrder.expectedOrder(waiting).stream().map(JobOrderKey::gang).toList();
        QueueInfo atJobLimit = queueAtJobLimit(bucket);
        int resource = atJobLimit != null
                ? ResourceIndex.PODS
                : userLimit != null
                        ? (userLimit.resource() == UserLimit.JOBS ? ResourceIndex.PODS : userLimit.resource())
                        : limits.isEmpty()
                                ? scarcest(bucket, nodes)
                                : cache.resources().position(limits.getFirst().resource());
        return new PendingGangExplanation(
                queue.subList(0, queue.indexOf(gang)).stream()
                        .map(other -> requireNonNull(other.facts()).ref())
                        .toList(),
                queue.size(),
                cache.resources().name(resource),
                holders(gang, bucket, nodes, limits, userLimit, resource),
                nodes.stream()
                        .sorted(Comparator.<NodeInfo>comparingLong(
                                        node -> -node.allocatable().get(resource))
                                .thenComparing(NodeInfo::name))
                        .map(NodeInfo::name)
                        .toList(),
                limits,
                reachedLimit(userLimit, atJobLimit, queue.subList(0, queue.indexOf(gang) + 1)),
                cache.config()
                        .pastUse()
                        .map(settings -> new PastUseReporter(cache, settings, schedulingQueue).of(gang, bucket))
                        .orElse(null));
    }

    private static @Nullable QueueInfo queueAtJobLimit(PendingBucket bucket) {
        return bucket.signature().queue().pathToRoot().stream()
                .filter(queue -> bucket.waitsFor(WaitReason.Code.QUEUE_AT_JOB_LIMIT)
                        && queue.runningJobs()
                                >= requireNonNullElse(queue.spec().options().maxRunningJobs(), Integer.MAX_VALUE))
                .findFirst()
                .orElse(null);
    }

    private PendingGangExplanation.@Nullable ReachedLimit reachedLimit(
            @Nullable UserLimit userLimit, @Nullable QueueInfo atJobLimit, List<Gang> inLine) {
        String owner = userLimit != null
                ? "user " + WireValues.quote(userLimit.user())
                : atJobLimit != null ? "queue " + WireValues.quote(atJobLimit.name()) : null;
        return owner == null
                ? null
                : new PendingGangExplanation.ReachedLimit(
                        owner,
                        userLimit == null || userLimit.resource() == UserLimit.JOBS,
                        new LimitWaitEstimator(cache, schedulingQueue, inLine.getLast()).start(inLine));
    }

    /** A gang that waits for its own user's work to end is in line only with that user's gangs. */
    private static boolean isInLine(PendingBucket other, PendingBucket bucket) {
        return !other.isUnresolvable()
                && ((!other.waitsForItsUser() && !bucket.waitsForItsUser())
                        || other.first().user().equals(bucket.first().user()));
    }

    /** A test for the nodes that the gang could use, including those with other kinds of GPU that meet its request. */
    private Predicate<NodeInfo> usable(PendingBucket bucket, PlacementAttempt attempt) {
        Set<Pool> otherKinds = bucket.switchableGpus().byRole().values().stream()
                .flatMap(task -> task.options().stream())
                .flatMap(podSetKey -> placer.pools(podSetKey.shape()).stream())
                .filter(pool -> framework.allows(bucket.signature().queue(), pool))
                .filter(bucket.signature().request().access()::allows)
                .collect(Collectors.toSet());
        List<GangRequest.PodSet> podSets = bucket.signature().request().podSets();
        return node -> {
            NodeClass nodeClass = node.nodeClass();
            return nodeClass != null
                    && (otherKinds.contains(nodeClass.pool())
                            || (attempt.pools().contains(nodeClass.pool())
                                    && (podSets.isEmpty()
                                            || podSets.stream()
                                                    .anyMatch(podSet -> attempt.allows(podSet, nodeClass)))));
        };
    }

    private List<PendingGangExplanation.Limit> limits(PendingBucket bucket) {
        var limits = new ArrayList<PendingGangExplanation.Limit>();
        for (QueueInfo queue : bucket.signature().queue().pathToRoot().reversed()) {
            ResourceVector needed = queue.usage()
                    .used()
                    .plus(bucket.awaitsEnqueue() ? queue.usage().awaitingPods() : ResourceVector.NONE)
                    .plus(bucket.requested());
            queue.capability().forEach((resource, limit) -> {
                if (bucket.requested().get(resource) > 0
                        ? needed.get(resource) > limit
                        : cache.queues().allocated(queue).get(resource) > limit) {
                    limits.add(new PendingGangExplanation.Limit(
                            queue.name(), cache.resources().name(resource), named(needed, resource)));
                }
            });
        }
        return limits;
    }

    private int scarcest(PendingBucket bucket, List<NodeInfo> nodes) {
        ResourceVector free = nodes.stream().map(NodeInfo::free).reduce(ResourceVector.NONE, ResourceVector::plus);
        Integer named = bucket.waitReason() == null ? null : bucket.waitReason().scarce();
        if (named == null && lacksSharedCards(bucket, nodes)) {
            return ResourceIndex.ANY_GPU;
        }
        int resource = named != null
                ? named
                : cache.resources()
                        .inDisplayOrder(bucket.requested())
                        .min(Comparator.comparingDouble(each ->
                                (double) free.get(each) / bucket.requested().get(each)))
                        .orElse(ResourceIndex.PODS);
        // The units of a shared card say little of who has how much of it.
        boolean shared = nodes.stream()
                .flatMap(node -> node.cards().sets().stream())
                .anyMatch(set -> set.resource() == resource);
        return shared
                        || (cache.resources().isGpu(resource)
                                && !bucket.switchableGpus().isNone())
                ? ResourceIndex.ANY_GPU
                : resource;
    }

    /** Whether some of the pods need shared cards, and fewer of them fit on those than the gang asks for. */
    private static boolean lacksSharedCards(PendingBucket bucket, List<NodeInfo> nodes) {
        return bucket.signature().request().podSets().stream().anyMatch(podSet -> {
            Shape pod = podSet.shape();
            List<NodeCards> cards = nodes.stream()
                    .map(NodeInfo::cards)
                    .filter(each -> each.serve(pod.request()))
                    .toList();
            return !cards.isEmpty()
                    && cards.stream()
                                    .mapToLong(each -> each.copies(pod.request(), pod.cards()))
                                    .sum()
                            < podSet.count();
        });
    }

    private List<PendingGangExplanation.Holder> holders(
            Gang gang,
            PendingBucket bucket,
            List<NodeInfo> nodes,
            List<PendingGangExplanation.Limit> limits,
            @Nullable UserLimit userLimit,
            int resource) {
        QueueInfo atJobLimit = queueAtJobLimit(bucket);
        QueueInfo bound = atJobLimit != null || limits.isEmpty()
                ? atJobLimit
                : cache.queues().named(limits.getFirst().queue());
        // Only the user's own work counts against a limit on the user.
        Predicate<Assignment> counts = userLimit == null
                ? _ -> true
                : assignment -> assignment.user().equals(userLimit.user()) && userLimit.covers(assignment.queue());
        Map<Gang, Share> shares = new HashMap<>();
        var holders = new ArrayList<PendingGangExplanation.Holder>();
        (bound == null && userLimit == null ? nodes.stream() : cache.nodes().all())
                .flatMap(node -> node.assignments().stream())
                .filter(counts)
                .forEach(assignment -> {
                    Gang owner = assignment.gang();
                    PodInfo pod = assignment.pod();
                    QueueInfo charged = assignment.queue();
                    if (bound != null
                            && (charged == null || !charged.pathToRoot().contains(bound))) {
                        return;
                    }
                    long gpuMemory = resource == ResourceIndex.ANY_GPU ? GpuUsage.bookedMemory(assignment) : 0;
                    if (owner != null && owner.facts() != null && Objects.equals(charged, owner.queue())) {
                        shares.merge(
                                owner,
                                new Share(
                                        assignment.request(), gpuMemory, assignment.state() != Assignment.State.BOUND),
                                Share::plus);
                    } else if (pod != null) {
                        holders.add(new PendingGangExplanation.Holder(
                                pod.ref(),
                                charged == null ? "" : charged.name(),
                                named(assignment.request(), resource),
                                gpuMemory,
                                false,
                                null,
                                null));
                    }
                });
        Map<Gang, CapacityHold> held = new HashMap<>();
        holds.all()
                .filter(hold -> !hold.assignments().isEmpty() || affects(bucket, hold))
                .forEach(hold -> {
                    held.putIfAbsent(hold.gang(), hold);
                    if (hold.assignments().isEmpty()) {
                        shares.merge(hold.gang(), new Share(hold.amount(), 0, true), Share::plus);
                    }
                });
        shares.forEach((owner, share) -> {
            QueueInfo queue = owner.queue();
            PodGroupFacts group = requireNonNull(owner.facts());
            if (!owner.equals(gang)
                    && (bound == null || (queue != null && queue.pathToRoot().contains(bound)))) {
                holders.add(new PendingGangExplanation.Holder(
                        group.ref(),
                        group.spec().queue(),
                        named(share.amount(), resource),
                        share.gpuMemory(),
                        share.kept(),
                        share.kept() ? null : owner.runTime().nextEnd(cache.now()),
                        held.containsKey(owner)
                                ? new PendingGangExplanation.Hold(
                                        held.get(owner).cause().description(),
                                        held.get(owner).end())
                                : null));
            }
        });
        return holders.stream()
                .filter(holder -> holder.amount() > 0)
                .sorted(Comparator.<PendingGangExplanation.Holder>comparingLong(holder -> -holder.amount())
                        .thenComparing(holder -> holder.ref().key()))
                .toList();
    }

    /**
     * Whether a hold without assignments affects the bucket. The caller leaves out the holds of queues that share no
     * limit with it.
     */
    private static boolean affects(PendingBucket bucket, CapacityHold hold) {
        return bucket.waitsFor(WaitReason.Code.QUEUE_AT_CAPABILITY)
                || (hold.cause() == CapacityHold.Cause.MIN_RESOURCES
                        && (bucket.waitsFor(WaitReason.Code.HELD_FOR_OTHERS)
                                || !bucket.minResources()
                                        .fitsIn(bucket.signature().request().minResources())));
    }

    private long named(ResourceVector resourceVector, int resource) {
        return cache.resources()
                .toMap(resourceVector)
                .getOrDefault(cache.resources().name(resource), 0L);
    }
}
