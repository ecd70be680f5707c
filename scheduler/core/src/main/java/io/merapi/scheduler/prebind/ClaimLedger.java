package io.merapi.scheduler.prebind;

import io.merapi.scheduler.facts.NodeFacts;
import org.jspecify.annotations.Nullable;

/**
 * Tracks one kind of claim, PersistentVolumeClaims or ResourceClaims, and answers which nodes can satisfy a pod's
 * claims. Assuming claims and then releasing them leaves the ledger as it was, so placements can be tried and undone.
 *
 * @param <F> the facts that it gets from the watches
 * @param <N> a pod's claims, which are equal for pods that are interchangeable
 */
public interface ClaimLedger<F, N> {
    /** Applies a change from a watch, and returns whether any answer may now be different. */
    boolean apply(F fact);

    /** A problem that keeps the pod off every node, such as a claim that does not exist. Null if there is none. */
    @Nullable
    ClaimProblem claimProblem(N needs);

    /**
     * Null if the node passes. Otherwise the rest of a sentence that starts with "nodes". Call it only if {@link
     * #claimProblem} is null.
     */
    @Nullable
    String filterReason(N needs, NodeFacts node);

    /** Scores a node that passes the filter, from 0 to 1. */
    double score(N needs, NodeFacts node);

    /** Sets aside what an unbound pod would use on a node that passes the filter. */
    AssumedClaims assume(N needs, NodeFacts node);

    /** Counts what a bound pod uses, whether or not its node and claims are known yet. */
    ClaimUsage countBound(N needs, String node);

    /**
     * A problem with a claim that keeps a pod off every node.
     *
     * @param cause a clause that names the object at fault
     * @param unsupported true if this scheduler lacks a feature; false if somebody has yet to create or fix an object
     */
    record ClaimProblem(String cause, boolean unsupported) {}
}
