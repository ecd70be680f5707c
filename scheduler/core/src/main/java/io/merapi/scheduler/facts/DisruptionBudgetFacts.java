package io.merapi.scheduler.facts;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.policy.v1.PodDisruptionBudget;
import io.fabric8.kubernetes.api.model.policy.v1.PodDisruptionBudgetStatus;
import io.merapi.api.ObjectRef;
import io.merapi.api.WireValues;
import io.merapi.api.labels.Selector;
import java.util.Set;

/**
 * What the scheduler keeps of a PodDisruptionBudget.
 *
 * @param disruptedPods the names of the pods whose eviction the budget has already counted
 */
public record DisruptionBudgetFacts(
        ObjectRef ref, Selector selector, int disruptionsAllowed, int desiredHealthy, Set<String> disruptedPods)
        implements Change {
    /** A budget whose status is older than its spec allows no disruptions, as in the eviction API. */
    public static DisruptionBudgetFacts of(PodDisruptionBudget budget) {
        PodDisruptionBudgetStatus status = requireNonNullElse(budget.getStatus(), new PodDisruptionBudgetStatus());
        boolean current = requireNonNullElse(status.getObservedGeneration(), 0L)
                >= requireNonNullElse(budget.getMetadata().getGeneration(), 0L);
        return new DisruptionBudgetFacts(
                ObjectRef.of(budget.getMetadata()),
                Selector.of(budget.getSpec() == null ? null : budget.getSpec().getSelector()),
                current ? requireNonNullElse(status.getDisruptionsAllowed(), 0) : 0,
                requireNonNullElse(status.getDesiredHealthy(), 0),
                Set.copyOf(WireValues.mapOrEmpty(status.getDisruptedPods()).keySet()));
    }
}
