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
import io.merapi.scheduler.placement.CapacityFitExplainer;
import io.merapi.scheduler.placement.GangRequest;
import io.merapi.scheduler.placement.NodeClassSet;
import io.merapi.scheduler.placement.NodeReservationExplainer;
import io.merapi.scheduler.placement.PlacementAttempt;
import io.merapi.scheduler.placement.Placer;
import io.merapi.scheduler.placement.UnresolvableFitExplainer;
import io.merapi.scheduler.queueing.GangQueueingState;
import io.merapi.scheduler.queueing.PendingBucket;
import io.merapi.scheduler.resources.ResourceVector;
import io.merapi.scheduler.userlimits.UserLimitCheck;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Says whether the first gang of a bucket may start now, going by its queue, the holds and the free capacity. If not,
 * it finds the wait reason.
 */
public final class SchedulabilityCheck {
    /**
     * Why a bucket's gangs could never fit, or null. It is worked out again only when the cluster's layout has changed.
     */
    private static final class FitErrorCache implements FeatureStates.State {
        @Nullable
        WaitReason fitError;

        long layoutVersion = -1;
    }

    private final ClusterCache cache;
    private final Framework framework;
    private final Placer placer;
    private final QueueAndQuotaChecks queueAndQuotaChecks;
    private final UserLimitCheck userLimits;
    private final MinResourcesCheck minResourcesHolds;
    private final UnresolvableFitExplainer fitErrors;
    private final CapacityFitExplainer capacityFitExplainer;

    public SchedulabilityCheck(
            ClusterCache cache,
            Framework framework,
            Placer placer,
            QueueAndQuotaChecks queueAndQuotaChecks,
            UserLimitCheck userLimits,
            MinResourcesCheck minResourcesHolds) {
        this.userLimits = userLimits;
        this.minResourcesHolds = minResourcesHolds;
        this.queueAndQuotaChecks = queueAndQuotaChecks;
        this.cache = cache;
        this.framework = framework;
        this.placer = placer;
        this.fitErrors = new UnresolvableFitExplainer(cache, framework);
        this.capacityFitExplainer = new CapacityFitExplainer(cache.resources());
    }

    /**
     * Whether placement is worth trying. A gang that can start now ignores the minResources of gangs that wait for
     * capacity, or that capacity would idle. Those of gangs that are still creating their pods do count.
     */
    public boolean mayStart(PendingBucket bucket, PlacementAttempt attempt) {
        return attempt.mayFit()
                && passesQueueLimits(bucket)
                && attempt.claimWaitReason() == null
                && capability(bucket, bucket.requested()) == null
                && hasCapacityForTheRest(bucket, attempt)
                && minResourcesHolds.check(bucket, attempt) == null;
    }

    /**
     * Whether a gang that cannot start may be enqueued, so that its pods are created meanwhile. One that fits no node
     * must be, because autoscalers look only at pods.
     */
    public boolean mayWaitEnqueued(PendingBucket bucket) {
        if (!framework.isEnabled(SchedulerConfig.Action.ENQUEUE)) {
            // Without the enqueue action, only a ResourceQuota keeps a gang from being enqueued at once.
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

    /** Whether its queue, namespace and user could take it, beside all gangs that have been enqueued. */
    public boolean isWithinLimits(PendingBucket bucket) {
        return passesQueueLimits(bucket)
                && userMayWaitEnqueued(bucket)
                && capacityFitExplainer.ofCapability(
                                bucket.signature().queue(),
                                bucket.requested(),
                                owner -> owner.usage()
                                        .used()
                                        .plus(owner.usage().inqueue())
                                        .minus(owner.usage().elastic()))
                        == null;
    }

    boolean userMayWaitEnqueued(PendingBucket bucket) {
        return userLimits.allowsWaitingEnqueued(bucket);
    }

    public boolean passesQueueLimits(PendingBucket bucket) {
        return queueAndQuotaChecks.check(bucket) == null;
    }

    /** Whether the gang could start if other pods were evicted. */
    public boolean lacksOnlyCapacity(PendingBucket bucket, PlacementAttempt attempt) {
        return passesQueueLimits(bucket)
                && attempt.claimWaitReason() == null
                && userLimits.check(bucket, bucket.requested()) == null
                && !isUnresolvable(bucket, attempt)
                && heldForOthers(bucket, attempt) == null;
    }

    /** Null unless the capacity is free but held for other groups' minResources. */
    private @Nullable WaitReason heldForOthers(PendingBucket bucket, PlacementAttempt attempt) {
        return !minResourcesHolds.isEmpty() && attempt.mayFit() ? minResourcesHolds.check(bucket, attempt) : null;
    }

    public boolean isUnresolvable(PendingBucket bucket, PlacementAttempt attempt) {
        return unresolvable(capability(bucket, bucket.requested()), fitError(bucket, attempt)) != null;
    }

    public WaitReason explain(PendingBucket bucket, PlacementAttempt attempt) {
        // The user's limit goes first, so that such a gang is nobody's reason to wait, and no autoscaler's to add
        // nodes.
        WaitReason limit = userLimits.check(bucket, bucket.requested());
        limit = limit != null ? limit : queueAndQuotaChecks.check(bucket);
        if (limit != null) {
            return limit;
        }
        WaitReason held = heldForOthers(bucket, attempt);
        if (held != null && attempt.claimWaitReason() == null && capability(bucket, bucket.requested()) == null) {
            return held;
        }
        GangRequest request = bucket.signature().request();
        WaitReason before = bucket.waitReason() != null
                ? bucket.waitReason()
                : GangQueueingState.of(bucket.first()).waitReason();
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
                ? capacityFitExplainer.ofMinResources(attempt, bucket.minResources(), freeForTheRest(bucket))
                : capacityFitExplainer.of(attempt, capability, before);
    }

    /**
     * For a gang that needs any one of several different pods. Each pod set gets its own reason, and the gang gets that
     * of the first which could ever be placed.
     */
    private WaitReason explainEach(PendingBucket bucket, @Nullable WaitReason before) {
        Map<PodSetKey, WaitReason> byPodSet = new LinkedHashMap<>();
        for (GangRequest.PodSet podSet : bucket.signature().request().podSets()) {
            PlacementAttempt alone = placer.attempt(
                    bucket.signature().queue(),
                    new GangRequest(
                            GangMinimum.ONE,
                            List.of(podSet),
                            bucket.signature().request().access()));
            WaitReason capability = capability(bucket, alone.minResources());
            WaitReason obstacle = alone.claimWaitReason();
            WaitReason unresolvable = unresolvable(
                    capability, obstacle != null ? obstacle : NodeReservationExplainer.fitError(alone, fitErrors::of));
            // For a pod with per-node checks, only a trial shows which rule is in the way.
            boolean keepsReason = unresolvable == null
                    && (!framework.needsPerNodeChecks(bucket.first(), podSet.key()) || !alone.fits(bucket.first()));
            byPodSet.put(
                    podSet.key(),
                    unresolvable != null
                            ? unresolvable
                            : capacityFitExplainer.of(
                                    alone, capability, keepsReason && before != null ? before.of(podSet.key()) : null));
        }
        WaitReason first = byPodSet.values().stream()
                .min(Comparator.<WaitReason, Boolean>comparing(
                                reason -> reason.code().isUnresolvable())
                        .thenComparing(reason -> !reason.code().isForCapacity()))
                .orElseThrow();
        return new WaitReason(first.code(), first.message(), null, byPodSet, "");
    }

    /** More nodes would not help a gang that exceeds its queue's capability, so that reason goes first. */
    private static @Nullable WaitReason unresolvable(@Nullable WaitReason capability, @Nullable WaitReason fitError) {
        return capability != null && capability.code().isUnresolvable() ? capability : fitError;
    }

    private @Nullable WaitReason capability(PendingBucket bucket, ResourceVector asked) {
        WaitReason ofQueue = queueCapability(bucket, asked);
        WaitReason ofUser = ofQueue != null && ofQueue.code().isUnresolvable() ? null : userLimits.check(bucket, asked);
        return ofUser != null ? ofUser : ofQueue;
    }

    private @Nullable WaitReason queueCapability(PendingBucket bucket, ResourceVector asked) {
        return capacityFitExplainer.ofCapability(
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
            known.fitError = NodeReservationExplainer.fitError(attempt, each -> findFitError(bucket, each));
            known.layoutVersion = cache.layoutVersion();
        }
        return known.fitError != null
                ? known.fitError
                : NodeReservationExplainer.fitError(attempt, fitErrors::ofDevices);
    }

    private @Nullable WaitReason findFitError(PendingBucket bucket, PlacementAttempt attempt) {
        WaitReason reason = fitErrors.of(attempt);
        reason = reason != null ? reason : fitErrors.ofTopology(attempt, bucket.first());
        return reason != null || !bucket.awaitsEnqueue()
                ? reason
                : fitErrors.ofMinResources(
                        bucket.signature().queue(), bucket.minResources().whereExceeding(attempt.minResources()));
    }

    /**
     * Whether there is capacity for the part of minResources that the known pods do not cover, such as the executors of
     * a Spark driver.
     */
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

    /** What is held on the bucket's nodes for other groups' pods that have not been created yet. */
    public ResourceVector awaitingPodsFor(PendingBucket bucket, ResourceVector whole) {
        return minResourcesHolds.awaitingPodsOn(nodesFor(bucket, whole), bucket);
    }

    public NodeClassSet nodesFor(PendingBucket bucket, ResourceVector whole) {
        return minResourcesHolds.nodesForTheRest(bucket, whole);
    }

    /**
     * The inqueue resources that compete for these pools. A queue that may not use them adds none; any other adds what
     * does not fit in its other pools.
     */
    private ResourceVector inqueueIn(List<Pool> pools) {
        ResourceVector sum = ResourceVector.NONE;
        for (QueueInfo queue : cache.queues().all()) {
            ResourceVector inqueue = queue.ownUsage().inqueue();
            if (!inqueue.isZero() && pools.stream().anyMatch(pool -> framework.allows(queue, pool))) {
                List<Pool> others = framework.usablePools(queue, cache.nodes()).stream()
                        .filter(pool -> !pools.contains(pool) && !pool.isTainted())
                        .toList();
                sum = sum.plus(inqueue.excessOver(Pool.sum(others, Pool::free)));
            }
        }
        return sum;
    }
}
