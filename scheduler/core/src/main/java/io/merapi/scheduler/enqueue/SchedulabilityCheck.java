package io.merapi.scheduler.enqueue;

import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.FeatureStates;
import io.merapi.scheduler.cache.GangMinimum;
import io.merapi.scheduler.cache.PodSetKey;
import io.merapi.scheduler.cache.Pool;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.cache.WaitReason;
import io.merapi.scheduler.config.SchedulerConfig;
import io.merapi.scheduler.framework.Framework;
import io.merapi.scheduler.minresources.MinResourcesCheck;
import io.merapi.scheduler.placement.CapacityFitErrors;
import io.merapi.scheduler.placement.GangRequest;
import io.merapi.scheduler.placement.NodeClassSet;
import io.merapi.scheduler.placement.PlacementAttempt;
import io.merapi.scheduler.placement.Placer;
import io.merapi.scheduler.placement.UnresolvableFitErrors;
import io.merapi.scheduler.queueing.GangQueueState;
import io.merapi.scheduler.queueing.PendingBucket;
import io.merapi.scheduler.resources.ResourceVector;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Says whether the first gang of a line may go now, and if it could not, why. */
public final class SchedulabilityCheck {
    /** Why a bucket's gangs could never fit, or null. It is worked out again only when the cluster's layout has changed. */
    private static final class FitErrorCache implements FeatureStates.State {
        @Nullable
        WaitReason fitError;

        long layoutVersion = -1;
    }

    private final ClusterCache cache;
    private final Framework framework;
    private final Placer placer;
    private final QueueLimits queueLimits;
    private final MinResourcesCheck minResourcesHolds;
    private final UnresolvableFitErrors fitErrors;
    private final CapacityFitErrors capacityFitErrors;

    public SchedulabilityCheck(
            ClusterCache cache,
            Framework framework,
            Placer placer,
            QueueLimits queueLimits,
            MinResourcesCheck minResourcesHolds) {
        this.minResourcesHolds = minResourcesHolds;
        this.queueLimits = queueLimits;
        this.cache = cache;
        this.framework = framework;
        this.placer = placer;
        this.fitErrors = new UnresolvableFitErrors(cache, framework);
        this.capacityFitErrors = new CapacityFitErrors(cache.resources());
    }

    /**
     * Whether placement is worth trying. A gang that can start now is admitted whatever quota waiting gangs hold, or the room
     * would idle. Quota that is promised to pods yet to come does count.
     */
    public boolean mayStart(PendingBucket bucket, PlacementAttempt attempt) {
        return attempt.mayFit()
                && passesQueueLimits(bucket)
                && attempt.claimWaitReason() == null
                && capability(bucket, bucket.requested()) == null
                && hasCapacityForTheRest(bucket, attempt)
                && minResourcesHolds.check(bucket, attempt) == null;
    }

    /** Whether a gang of a sleeping line may have its pods created meanwhile. One that fits no node must, for autoscalers. */
    public boolean mayWaitEnqueued(PendingBucket bucket) {
        if (!framework.isEnabled(SchedulerConfig.Action.ENQUEUE)) {
            // Only a ResourceQuota keeps a gang from being admitted at once.
            return passesQueueLimits(bucket);
        }
        if (!isWithinLimits(bucket)) {
            return false;
        }
        if (bucket.isUnresolvable()) {
            return true;
        }
        ResourceVector capacity = Pool.sum(bucket.pools(), Pool::allocatable);
        ResourceVector free = Pool.sum(bucket.pools(), Pool::free);
        ResourceVector asked = cache.resources().withoutDerived(bucket.requested());
        return framework.allowsEnqueue(asked, ResourceVector.NONE, capacity, free)
                && framework.allowsEnqueue(asked, inqueueIn(bucket.pools()), capacity, free);
    }

    /** Whether its queue and namespace could take it, beside all that has been admitted. */
    public boolean isWithinLimits(PendingBucket bucket) {
        return passesQueueLimits(bucket)
                && capacityFitErrors.ofCapability(
                                bucket.signature().queue(),
                                bucket.requested(),
                                owner -> owner.usage()
                                        .used()
                                        .plus(owner.usage().inqueue())
                                        .minus(owner.usage().elastic()))
                        == null;
    }

    public boolean passesQueueLimits(PendingBucket bucket) {
        return queueLimits.check(bucket) == null;
    }

    /** Whether the room of others could be of any use to it. */
    public boolean lacksOnlyCapacity(PendingBucket bucket, PlacementAttempt attempt) {
        return passesQueueLimits(bucket)
                && attempt.claimWaitReason() == null
                && !isUnresolvable(bucket, attempt)
                && heldForOthers(bucket, attempt) == null;
    }

    /** Null unless the room is there, and is booked by others. */
    private @Nullable WaitReason heldForOthers(PendingBucket bucket, PlacementAttempt attempt) {
        return !minResourcesHolds.isEmpty() && attempt.mayFit() ? minResourcesHolds.check(bucket, attempt) : null;
    }

    public boolean isUnresolvable(PendingBucket bucket, PlacementAttempt attempt) {
        return unresolvable(capability(bucket, bucket.requested()), fitError(bucket, attempt)) != null;
    }

    public WaitReason explain(PendingBucket bucket, PlacementAttempt attempt) {
        WaitReason gate = queueLimits.check(bucket);
        if (gate != null) {
            return gate;
        }
        WaitReason held = heldForOthers(bucket, attempt);
        if (held != null && attempt.claimWaitReason() == null && capability(bucket, bucket.requested()) == null) {
            return held;
        }
        GangRequest request = bucket.signature().request();
        WaitReason before = bucket.waitReason() != null
                ? bucket.waitReason()
                : GangQueueState.of(bucket.first()).waitReason();
        before = before == null ? null : before.withNote("");
        if (request.minimum().total() == 1
                && request.podSets().size() > 1
                && bucket.first().topology().subGroupPolicies().isEmpty()
                && bucket.minResources().fitsIn(attempt.minResources())) {
            return explainEach(bucket, before);
        }
        WaitReason capability = capability(bucket, bucket.requested());
        WaitReason obstacle = attempt.claimWaitReason();
        WaitReason unresolvable = unresolvable(capability, obstacle != null ? obstacle : fitError(bucket, attempt));
        if (unresolvable != null) {
            return unresolvable;
        }
        return capability == null && attempt.mayFit() && !hasCapacityForTheRest(bucket, attempt)
                ? capacityFitErrors.ofMinResources(attempt, bucket.minResources(), freeForTheRest(bucket))
                : capacityFitErrors.of(attempt, capability, before);
    }

    /** Any one pod would do, and each kind has its own cause. The gang's is that of the first that could ever go. */
    private WaitReason explainEach(PendingBucket bucket, @Nullable WaitReason before) {
        Map<PodSetKey, WaitReason> byPodSet = new LinkedHashMap<>();
        for (GangRequest.PodSet podSet : bucket.signature().request().podSets()) {
            PlacementAttempt alone =
                    placer.attempt(bucket.signature().queue(), new GangRequest(GangMinimum.ONE, List.of(podSet)));
            WaitReason capability = capability(bucket, alone.minResources());
            WaitReason obstacle = alone.claimWaitReason();
            WaitReason unresolvable = unresolvable(capability, obstacle != null ? obstacle : fitErrors.of(alone));
            // Only a try tells which rule is in the way.
            boolean open = unresolvable == null
                    && (!framework.needsPerNodeChecks(bucket.first(), podSet.key()) || !alone.fits(bucket.first()));
            byPodSet.put(
                    podSet.key(),
                    unresolvable != null
                            ? unresolvable
                            : capacityFitErrors.of(
                                    alone, capability, open && before != null ? before.of(podSet.key()) : null));
        }
        WaitReason first = byPodSet.values().stream()
                .min(Comparator.<WaitReason, Boolean>comparing(
                                reason -> reason.code().isUnresolvable())
                        .thenComparing(reason -> !reason.code().isForCapacity()))
                .orElseThrow();
        return new WaitReason(first.code(), first.message(), null, byPodSet, "");
    }

    /** More nodes would not help a gang that exceeds its queue's capability, so that cause goes first. */
    private static @Nullable WaitReason unresolvable(@Nullable WaitReason capability, @Nullable WaitReason fitError) {
        return capability != null && capability.code().isUnresolvable() ? capability : fitError;
    }

    private @Nullable WaitReason capability(PendingBucket bucket, ResourceVector asked) {
        return capacityFitErrors.ofCapability(
                bucket.signature().queue(),
                asked,
                owner -> owner.usage()
                        .used()
                        .plus(
                                bucket.awaitsEnqueue()
                                        ? minResourcesHolds.awaitingPodsUnder(owner, bucket)
                                        : ResourceVector.NONE));
    }

    private @Nullable WaitReason fitError(PendingBucket bucket, PlacementAttempt attempt) {
        FitErrorCache known = bucket.featureStates().get(FitErrorCache.class, FitErrorCache::new);
        if (known.layoutVersion != cache.layoutVersion()) {
            known.fitError = findFitError(bucket, attempt);
            known.layoutVersion = cache.layoutVersion();
        }
        return known.fitError;
    }

    private @Nullable WaitReason findFitError(PendingBucket bucket, PlacementAttempt attempt) {
        WaitReason reason = fitErrors.of(attempt);
        reason = reason != null ? reason : fitErrors.ofTopology(attempt, bucket.first());
        return reason != null || !bucket.awaitsEnqueue()
                ? reason
                : fitErrors.ofMinResources(
                        bucket.signature().queue(), bucket.minResources().whereExceeding(attempt.minResources()));
    }

    /** minResources may cover pods that do not exist yet, such as the executors of a Spark driver. */
    private boolean hasCapacityForTheRest(PendingBucket bucket, PlacementAttempt attempt) {
        ResourceVector rest = bucket.minResources().whereExceeding(attempt.minResources());
        if (rest.isZero()) {
            return true;
        }
        return rest.fitsIn(freeForTheRest(bucket))
                && attempt.isWithinQueueLimits(cache.nodes().leastCharge(bucket.pools(), rest));
    }

    private ResourceVector freeForTheRest(PendingBucket bucket) {
        NodeClassSet nodes = nodesFor(bucket, bucket.minResources());
        return nodes.free().excessOver(minResourcesHolds.awaitingPodsOn(nodes, bucket));
    }

    /** What is promised to pods that are yet to come, on the line's nodes. */
    public ResourceVector awaitingPodsFor(PendingBucket bucket, ResourceVector whole) {
        return minResourcesHolds.awaitingPodsOn(nodesFor(bucket, whole), bucket);
    }

    public NodeClassSet nodesFor(PendingBucket bucket, ResourceVector whole) {
        return minResourcesHolds.nodesForTheRest(bucket, whole);
    }

    /** The quota that bears on these pools: none of a queue that may not use them, and otherwise what does not fit in its other pools. */
    private ResourceVector inqueueIn(List<Pool> pools) {
        ResourceVector sum = ResourceVector.NONE;
        for (QueueInfo queue : cache.queues().all()) {
            ResourceVector quota = queue.ownUsage().inqueue();
            if (!quota.isZero() && pools.stream().anyMatch(pool -> framework.allows(queue, pool))) {
                List<Pool> others = framework.usablePools(queue, cache.nodes()).stream()
                        .filter(pool -> !pools.contains(pool) && !pool.isTainted())
                        .toList();
                sum = sum.plus(quota.excessOver(Pool.sum(others, Pool::free)));
            }
        }
        return sum;
    }
}
