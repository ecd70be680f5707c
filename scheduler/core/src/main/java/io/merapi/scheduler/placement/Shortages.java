package io.merapi.scheduler.placement;

import io.merapi.scheduler.model.Balance;
import io.merapi.scheduler.model.Cohort;
import io.merapi.scheduler.model.Pool;
import io.merapi.scheduler.model.QueueAccount;
import io.merapi.scheduler.model.Wait;
import io.merapi.scheduler.model.Wait.Reason;
import io.merapi.scheduler.placement.Need.Supply;
import io.merapi.scheduler.resources.Amounts;
import io.merapi.scheduler.resources.ResourceIndex;
import java.util.Iterator;
import java.util.List;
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
     * objects are not rewritten as work comes and goes.
     */
    public Wait of(Attempt attempt, @Nullable Wait before) {
        Allowance.Budget blocker = attempt.blocker();
        if (blocker != null) {
            return of(blocker);
        }
        List<Wait> causes = resources
                .inOrder(attempt.least())
                .filter(resource -> isShort(attempt, resource))
                .map(resource ->
                        waitingFor(resources.name(resource), attempt, resources.describe(resource, attempt.least())))
                .toList();
        if (before != null && causes.contains(before)) {
            return before;
        }
        return causes.isEmpty()
                ? waitingFor("room on the right nodes", attempt, resources.describe(attempt.least()))
                : causes.getFirst();
    }

    /** For a group that asks for more than its known pods need. */
    public Wait ofMinResources(Attempt attempt, Amounts minResources, Amounts promised) {
        Optional<Integer> scarce = resources
                .inOrder(minResources)
                .filter(resource -> minResources.plus(promised).get(resource)
                        > Pool.sum(attempt.pools(), Pool::free).get(resource))
                .findFirst();
        Allowance.Budget blocker = attempt.allowance.blocker();
        if (scarce.isEmpty() && blocker != null) {
            return of(blocker);
        }
        int resource = scarce.orElse(ResourceIndex.PODS);
        return new Wait(
                Reason.NOT_ENOUGH_RESOURCES,
                "waiting for free " + resources.name(resource) + ": minResources asks for "
                        + resources.describe(resource, minResources));
    }

    /** Null if the capability of the queue and of each above it leaves room for this, beside what each has taken. */
    public @Nullable Wait ofCapability(QueueAccount queue, Amounts asked, Function<Balance, Amounts> taken) {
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
                                                - taken.apply(owner.balance()).get(resource))) {
                    wait = atCapability(owner, resource);
                }
            }
        }
        return wait;
    }

    private Wait of(Allowance.Budget budget) {
        return budget.pools == null
                ? atCapability(budget.owner, budget.resource)
                : new Wait(
                        Reason.GUARANTEED_TO_OTHERS,
                        "the free " + resources.name(budget.resource) + " is kept for the guarantee of queue \""
                                + budget.owner.name() + "\"");
    }

    private Wait atCapability(QueueAccount owner, int resource) {
        return new Wait(Reason.QUEUE_AT_CAPABILITY, "waiting for room within " + capability(owner, resource));
    }

    private String capability(QueueAccount owner, int resource) {
        return "the capability of queue \"" + owner.name() + "\", which is "
                + resources.describe(resource, owner.capability().getOrDefault(resource, 0L));
    }

    private static Wait waitingFor(String what, Attempt attempt, String amount) {
        int pods = attempt.need.minimum().total();
        return new Wait(
                Reason.NOT_ENOUGH_RESOURCES,
                "waiting for free " + what + ": "
                        + (pods == 1 ? "a pod needs " : pods + " pods must start together and need ") + amount);
    }

    /** Whether this resource alone would keep the pods waiting. */
    private static boolean isShort(Attempt attempt, int resource) {
        if (attempt.least().get(resource)
                > Pool.sum(attempt.pools(), Pool::free).get(resource)) {
            return true;
        }
        return !attempt.need
                .lacking(supply -> capacityBy(resource, attempt, supply))
                .isMet();
    }

    private static long capacityBy(int resource, Attempt attempt, Supply supply) {
        long each = supply.shape().request().get(resource);
        long pods = each == 0 ? supply.count() : 0;
        for (Pool pool : attempt.pools()) {
            for (Iterator<Cohort> cohorts = pool.cohorts().iterator(); pods < supply.count() && cohorts.hasNext(); ) {
                Cohort cohort = cohorts.next();
                if (cohort.free().get(resource) >= each && attempt.allows(supply, cohort.nodeClass())) {
                    pods += cohort.nodes().size()
                            * Math.min(supply.count(), cohort.free().get(resource) / each);
                }
            }
        }
        return pods;
    }
}
