package io.merapi.scheduler.prebind;

import io.merapi.scheduler.facts.NodeFacts;
import org.jspecify.annotations.Nullable;

/**
 * Keeps one kind of thing that pods claim beside room. Only {@link #apply} and grants change it, and taking a grant and releasing
 * it leaves it as it was, so placements can be tried.
 *
 * @param <F> what it learns from the watches
 * @param <N> what a pod needs of it, equal for pods that are interchangeable
 */
public interface ClaimLedger<F, N> {
    /** Whether an answer may now be different. */
    boolean apply(F fact);

    /** What keeps the pod off every node, as a clause that names the object at fault. Null if nothing does. */
    @Nullable
    ClaimProblem claimProblem(N needs);

    /** Null if the node will do, else what is wrong with it, worded to follow "nodes". Asked only when there is no obstacle. */
    @Nullable
    String filterReason(N needs, NodeFacts node);

    /** How well a node that will do suits the pod, from 0 to 1. */
    double score(N needs, NodeFacts node);

    /** Keeps for an unbound pod what it would use on a node that has no exclusion. */
    AssumedClaims assume(N needs, NodeFacts node);

    /** Counts what a bound pod uses, whether or not its node and claims are known yet. */
    ClaimUsage countBound(N needs, String node);

    /** {@code unsupported} tells what this scheduler cannot do from what somebody has yet to create or mend. */
    record ClaimProblem(String cause, boolean unsupported) {}
}
