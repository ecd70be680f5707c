package io.merapi.scheduler.placement;

import io.merapi.scheduler.cache.DeviceSupply;
import io.merapi.scheduler.cache.Pool;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.cache.WaitReason;
import io.merapi.scheduler.cache.WaitReason.Code;
import io.merapi.scheduler.resources.ResourceIndex;
import io.merapi.scheduler.resources.ResourceVector;
import java.util.Collection;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Explains why a gang that could fit in the cluster does not fit now: which resource is short, or which limit of its
 * queue is reached.
 */
public final class CapacityFitExplainer {
    private final ResourceIndex resources;

    public CapacityFitExplainer(ResourceIndex resources) {
        this.resources = resources;
    }

    /**
     * Returns {@code capability} if it is not null, since more nodes would not help then. Otherwise, if the resource
     * named in {@code before} is still short, returns that same reason. Several resources can be short at once, and
     * switching between them would rewrite the status of waiting objects whenever other pods come and go.
     */
    public WaitReason of(PlacementAttempt attempt, @Nullable WaitReason capability, @Nullable WaitReason before) {
        if (capability != null) {
            return capability;
        }
        if (before != null
                && resources
                        .inDisplayOrder(attempt.minResources())
                        .anyMatch(
                                resource -> before.equals(shortOf(resource, attempt)) && isShort(attempt, resource))) {
            return before;
        }
        if (attempt.failure() != null) {
            return shortOfDevices(attempt).orElse(attempt.failure());
        }
        QueueHeadroom.QueueLimit limit = attempt.blockingLimit();
        if (limit != null) {
            return of(limit);
        }
        return resources
                .inDisplayOrder(attempt.minResources())
                .filter(resource -> isShort(attempt, resource))
                .findFirst()
                .map(resource -> shortOf(resource, attempt))
                .or(() -> Optional.ofNullable(CardFitExplainer.explain(attempt)))
                .orElseGet(() -> waitingFor(
                        "room on the right nodes", attempt, resources.describe(attempt.minResources()), null));
    }

    /** Empty if the unused devices are enough in total. The allocator's own reason then says why they will not do. */
    private Optional<WaitReason> shortOfDevices(PlacementAttempt attempt) {
        Collection<Pool> pools = attempt.cache.deviceSupply().countingPools(attempt.pools());
        ResourceVector least = attempt.devices().least();
        return resources
                .inDisplayOrder(least)
                .filter(resource -> least.get(resource) > DeviceSupply.unused(resource, pools, attempt.cache.queues()))
                .findFirst()
                .map(resource -> shortOf(resource, attempt));
    }

    /** A device is never the scarce resource, because it comes free with its claim, and not with capacity on a node. */
    private WaitReason shortOf(int resource, PlacementAttempt attempt) {
        return waitingFor(
                resources.name(resource),
                attempt,
                resources.describe(resource, attempt.minResources()),
                resources.isDevice(resource) ? null : resource);
    }

    /**
     * For a PodGroup whose minResources ask for more than its known pods need. {@code free} leaves out what is held for
     * other groups.
     */
    public WaitReason ofMinResources(PlacementAttempt attempt, ResourceVector minResources, ResourceVector free) {
        Optional<Integer> scarce =
                resources.ofMinResources(minResources.excessOver(free)).findFirst();
        QueueHeadroom.QueueLimit limit = attempt.headroom.blockingLimit();
        if (scarce.isEmpty() && limit != null) {
            return of(limit);
        }
        int resource = scarce.orElse(ResourceIndex.PODS);
        return new WaitReason(
                Code.NOT_ENOUGH_RESOURCES,
                "waiting for free " + resources.name(resource)
                        + " that is not promised to other groups: minResources asks for "
                        + resources.describe(resource, minResources));
    }

    /**
     * Null if the request fits within the capability of the queue and of each ancestor, on top of what {@code taken}
     * returns for each.
     */
    public @Nullable WaitReason ofCapability(
            QueueInfo queue, ResourceVector requested, Function<QueueInfo, ResourceVector> taken) {
        WaitReason waitReason = null;
        for (QueueInfo owner : queue.pathToRoot()) {
            for (var limit : owner.capability().entrySet()) {
                int resource = limit.getKey();
                if (requested.get(resource) > limit.getValue()) {
                    return new WaitReason(
                            Code.EXCEEDS_QUEUE_CAPABILITY,
                            "it needs " + resources.describe(resource, requested) + ", more than "
                                    + capability(owner, resource));
                }
                if (waitReason == null
                        && requested.get(resource)
                                > Math.max(
                                        0,
                                        limit.getValue()
                                                - taken.apply(owner)
                                                        .plus(owner.reserved())
                                                        .get(resource))) {
                    waitReason = atCapability(owner, resource);
                }
            }
            if (waitReason == null && owner.overCapability().isPresent()) {
                waitReason = pastCapability(owner);
            }
        }
        return waitReason;
    }

    private WaitReason of(QueueHeadroom.QueueLimit limit) {
        if (limit.ofUser != null) {
            return limit.ofUser.reached(resources);
        }
        return limit.pools == null
                ? (limit.owner.overCapability().isPresent()
                        ? pastCapability(limit.owner)
                        : atCapability(limit.owner, limit.resource))
                : new WaitReason(
                        Code.GUARANTEED_TO_OTHERS,
                        "the free " + resources.name(limit.resource) + " is kept for the guarantee of queue \""
                                + limit.owner.name() + "\"");
    }

    private WaitReason atCapability(QueueInfo owner, int resource) {
        return new WaitReason(Code.QUEUE_AT_CAPABILITY, "waiting for room within " + capability(owner, resource));
    }

    private WaitReason pastCapability(QueueInfo owner) {
        return new WaitReason(
                Code.QUEUE_AT_CAPABILITY,
                "nothing starts while the running pods use more than "
                        + capability(owner, owner.overCapability().orElseThrow()));
    }

    private String capability(QueueInfo owner, int resource) {
        return "the capability of queue \"" + owner.name() + "\", which is "
                + resources.describe(resource, owner.capability().getOrDefault(resource, 0L));
    }

    private static WaitReason waitingFor(
            String what, PlacementAttempt attempt, String amount, @Nullable Integer scarce) {
        int pods = attempt.request.minimum().total();
        return new WaitReason(
                Code.NOT_ENOUGH_RESOURCES,
                "waiting for free " + what + ": "
                        + (pods == 1 ? "a pod needs " : pods + " pods must start together and need ") + amount,
                scarce,
                Map.of(),
                "");
    }

    /** Whether this resource alone would keep the pods waiting. */
    private static boolean isShort(PlacementAttempt attempt, int resource) {
        if (attempt.minResources().get(resource)
                > Pool.sum(attempt.pools(), Pool::free).get(resource)) {
            return true;
        }
        return !attempt.request
                .unmetMinimum(podSet -> CapacityBounds.capacityBy(resource, attempt, podSet, podSet.count()))
                .isMet();
    }
}
