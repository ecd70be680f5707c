package io.merapi.scheduler.placement;

import io.merapi.scheduler.model.Pool;
import io.merapi.scheduler.model.QueueAccount;
import io.merapi.scheduler.model.Wait;
import io.merapi.scheduler.model.Wait.Reason;
import io.merapi.scheduler.resources.Amounts;
import io.merapi.scheduler.resources.ResourceIndex;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Explains why a need that could be met cannot be met now. */
public final class Shortages {
    private final ResourceIndex resources;

    public Shortages(ResourceIndex resources) {
        this.resources = resources;
    }

    /**
     * Several resources may be short at once. While the one named before still is, the answer stays the same, so that waiting
     * objects are not rewritten as work comes and goes. Capability goes before all: more nodes would not help then.
     */
    public Wait of(Attempt attempt, @Nullable Wait capability, @Nullable Wait before) {
        if (capability != null) {
            return capability;
        }
        if (before != null
                && resources
                        .inOrder(attempt.least())
                        .anyMatch(
                                resource -> before.equals(shortOf(resource, attempt)) && isShort(attempt, resource))) {
            return before;
        }
        if (attempt.failure() != null) {
            return attempt.failure();
        }
        Allowance.Budget blocker = attempt.blocker();
        if (blocker != null) {
            return of(blocker);
        }
        return resources
                .inOrder(attempt.least())
                .filter(resource -> isShort(attempt, resource))
                .findFirst()
                .map(resource -> shortOf(resource, attempt))
                .orElseGet(() ->
                        waitingFor("room on the right nodes", attempt, resources.describe(attempt.least()), null));
    }

    private Wait shortOf(int resource, Attempt attempt) {
        return waitingFor(resources.name(resource), attempt, resources.describe(resource, attempt.least()), resource);
    }

    /** For a group that asks for more than its known pods need. {@code free} is what is not promised to others. */
    public Wait ofMinResources(Attempt attempt, Amounts minResources, Amounts free) {
        Optional<Integer> scarce = resources.first(minResources.beyond(free));
        Allowance.Budget blocker = attempt.allowance.blocker();
        if (scarce.isEmpty() && blocker != null) {
            return of(blocker);
        }
        int resource = scarce.orElse(ResourceIndex.PODS);
        return new Wait(
                Reason.NOT_ENOUGH_RESOURCES,
                "waiting for free " + resources.name(resource)
                        + " that is not promised to other groups: minResources asks for "
                        + resources.describe(resource, minResources));
    }

    /** Null if the capability of the queue and of each above it leaves room for this, beside what each has taken. */
    public @Nullable Wait ofCapability(QueueAccount queue, Amounts asked, Function<QueueAccount, Amounts> taken) {
        Wait wait = null;
        for (QueueAccount owner : queue.lineage()) {
            for (var limit : owner.capability().entrySet()) {
                int resource = limit.getKey();
                if (asked.get(resource) > limit.getValue()) {
                    return new Wait(
                            Reason.EXCEEDS_QUEUE_CAPABILITY,
                            "it needs " + resources.describe(resource, asked) + ", more than "
                                    + capability(owner, resource));
                }
                if (wait == null
                        && asked.get(resource)
                                > Math.max(
                                        0,
                                        limit.getValue()
                                                - taken.apply(owner)
                                                        .plus(owner.reserved())
                                                        .get(resource))) {
                    wait = atCapability(owner, resource);
                }
            }
            if (wait == null && owner.overCapability().isPresent()) {
                wait = pastCapability(owner);
            }
        }
        return wait;
    }

    private Wait of(Allowance.Budget budget) {
        return budget.pools == null
                ? (budget.owner.overCapability().isPresent()
                        ? pastCapability(budget.owner)
                        : atCapability(budget.owner, budget.resource))
                : new Wait(
                        Reason.GUARANTEED_TO_OTHERS,
                        "the free " + resources.name(budget.resource) + " is kept for the guarantee of queue \""
                                + budget.owner.name() + "\"");
    }

    private Wait atCapability(QueueAccount owner, int resource) {
        return new Wait(Reason.QUEUE_AT_CAPABILITY, "waiting for room within " + capability(owner, resource));
    }

    private Wait pastCapability(QueueAccount owner) {
        return new Wait(
                Reason.QUEUE_AT_CAPABILITY,
                "nothing starts while the running pods use more than "
                        + capability(owner, owner.overCapability().orElseThrow()));
    }

    private String capability(QueueAccount owner, int resource) {
        return "the capability of queue \"" + owner.name() + "\", which is "
                + resources.describe(resource, owner.capability().getOrDefault(resource, 0L));
    }

    private static Wait waitingFor(String what, Attempt attempt, String amount, @Nullable Integer scarce) {
        int pods = attempt.need.minimum().total();
        return new Wait(
                Reason.NOT_ENOUGH_RESOURCES,
                "waiting for free " + what + ": "
                        + (pods == 1 ? "a pod needs " : pods + " pods must start together and need ") + amount,
                scarce,
                Map.of(),
                "");
    }

    /** Whether this resource alone would keep the pods waiting. */
    private static boolean isShort(Attempt attempt, int resource) {
        if (attempt.least().get(resource)
                > Pool.sum(attempt.pools(), Pool::free).get(resource)) {
            return true;
        }
        return !attempt.need
                .lacking(supply -> RoomCounts.capacityBy(resource, attempt, supply, supply.count()))
                .isMet();
    }
}
