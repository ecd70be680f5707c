package io.merapi.scheduler.placement;

import io.merapi.scheduler.cache.Pool;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.cache.WaitReason;
import io.merapi.scheduler.cache.WaitReason.Code;
import io.merapi.scheduler.resources.ResourceIndex;
import io.merapi.scheduler.resources.ResourceVector;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Explains why a need that could be met cannot be met now. */
public final class CapacityFitErrors {
    private final ResourceIndex resources;

    public CapacityFitErrors(ResourceIndex resources) {
        this.resources = resources;
    }

    /**
     * Several resources may be short at once. While the one named before still is, the answer stays the same, so that waiting
     * objects are not rewritten as work comes and goes. Capability goes before all: more nodes would not help then.
     */
    public WaitReason of(
            PlacementAttempt placementAttempt, @Nullable WaitReason capability, @Nullable WaitReason before) {
        if (capability != null) {
            return capability;
        }
        if (before != null
                && resources
                        .inDisplayOrder(placementAttempt.minResources())
                        .anyMatch(resource -> before.equals(shortOf(resource, placementAttempt))
                                && isShort(placementAttempt, resource))) {
            return before;
        }
        if (placementAttempt.failure() != null) {
            return placementAttempt.failure();
        }
        QueueHeadroom.Limit blocker = placementAttempt.blockingLimit();
        if (blocker != null) {
            return of(blocker);
        }
        return resources
                .inDisplayOrder(placementAttempt.minResources())
                .filter(resource -> isShort(placementAttempt, resource))
                .findFirst()
                .map(resource -> shortOf(resource, placementAttempt))
                .orElseGet(() -> waitingFor(
                        "room on the right nodes",
                        placementAttempt,
                        resources.describe(placementAttempt.minResources()),
                        null));
    }

    private WaitReason shortOf(int resource, PlacementAttempt placementAttempt) {
        return waitingFor(
                resources.name(resource),
                placementAttempt,
                resources.describe(resource, placementAttempt.minResources()),
                resource);
    }

    /** For a group that asks for more than its known pods need. {@code free} is what is not promised to others. */
    public WaitReason ofMinResources(
            PlacementAttempt placementAttempt, ResourceVector minResources, ResourceVector free) {
        Optional<Integer> scarce = resources.firstInDisplayOrder(minResources.excessOver(free));
        QueueHeadroom.Limit blocker = placementAttempt.headroom.blockingLimit();
        if (scarce.isEmpty() && blocker != null) {
            return of(blocker);
        }
        int resource = scarce.orElse(ResourceIndex.PODS);
        return new WaitReason(
                Code.NOT_ENOUGH_RESOURCES,
                "waiting for free " + resources.name(resource)
                        + " that is not promised to other groups: minResources asks for "
                        + resources.describe(resource, minResources));
    }

    /** Null if the capability of the queue and of each above it leaves room for this, beside what each has taken. */
    public @Nullable WaitReason ofCapability(
            QueueInfo queue, ResourceVector asked, Function<QueueInfo, ResourceVector> taken) {
        WaitReason waitReason = null;
        for (QueueInfo owner : queue.pathToRoot()) {
            for (var limit : owner.capability().entrySet()) {
                int resource = limit.getKey();
                if (asked.get(resource) > limit.getValue()) {
                    return new WaitReason(
                            Code.EXCEEDS_QUEUE_CAPABILITY,
                            "it needs " + resources.describe(resource, asked) + ", more than "
                                    + capability(owner, resource));
                }
                if (waitReason == null
                        && asked.get(resource)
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

    private WaitReason of(QueueHeadroom.Limit limit) {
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
            String what, PlacementAttempt placementAttempt, String amount, @Nullable Integer scarce) {
        int pods = placementAttempt.request.minimum().total();
        return new WaitReason(
                Code.NOT_ENOUGH_RESOURCES,
                "waiting for free " + what + ": "
                        + (pods == 1 ? "a pod needs " : pods + " pods must start together and need ") + amount,
                scarce,
                Map.of(),
                "");
    }

    /** Whether this resource alone would keep the pods waiting. */
    private static boolean isShort(PlacementAttempt placementAttempt, int resource) {
        if (placementAttempt.minResources().get(resource)
                > Pool.sum(placementAttempt.pools(), Pool::free).get(resource)) {
            return true;
        }
        return !placementAttempt
                .request
                .unmetMinimum(podSet -> CapacityBounds.capacityBy(resource, placementAttempt, podSet, podSet.count()))
                .isMet();
    }
}
