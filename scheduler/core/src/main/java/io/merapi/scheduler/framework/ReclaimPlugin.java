package io.merapi.scheduler.framework;

import io.merapi.scheduler.cache.Pool;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.resources.ResourceVector;
import java.util.Collection;

/**
 * Decides what one queue may reclaim from another, like Volcano's ReclaimableFn. The reclaiming queue must end up
 * within its share and the victim must be above its own, or the victim could reclaim the same capacity straight back.
 * While victims are being chosen, a queue's usage already leaves out those chosen so far.
 *
 * <p>One plugin decides for each pair of queues: the one with the highest {@link #precedence} that {@link #appliesTo}
 * the pair, whatever the file order. Switch: {@code enableReclaimable}.
 */
public non-sealed interface ReclaimPlugin extends Plugin {
    /** The more specific the rule, the higher: proportion has 100, hierarchical drf 200 and capacity 300. */
    int precedence();

    default boolean appliesTo(QueueInfo reclaimer, QueueInfo victim) {
        return true;
    }

    /** Whether a queue's share grows when other queues ask for less than theirs. */
    default boolean dependsOnDemand() {
        return false;
    }

    /** Whether the reclaiming queue is still within its share after it has taken {@code more}. */
    boolean mayReclaim(ReclaimRequest request, QueueInfo victim, ResourceVector more);

    /**
     * Whether the victim queue is above its share in the resources that it would lose.
     *
     * @param where the pools in which it would lose them
     * @param reserved capacity that is reserved for the victim and not in use, which counts as its usage
     */
    boolean isReclaimable(
            ReclaimRequest request,
            QueueInfo victim,
            ResourceVector loss,
            Collection<Pool> where,
            ResourceVector reserved);

    /** Whether the victim queue is above its share, and so could lose some of what it uses now. */
    default boolean isAboveShare(ReclaimRequest request, QueueInfo victim) {
        return isReclaimable(request, victim, victim.ownUsage().used(), request.pools(), ResourceVector.NONE);
    }

    /**
     * A quick test that lets the search skip a queue. It may be false only if {@link #isReclaimable} is false for every
     * loss.
     */
    default boolean mayHaveReclaimable(ReclaimRequest request, QueueInfo victim, ResourceVector reserved) {
        return isReclaimable(request, victim, victim.ownUsage().used().plus(reserved), request.pools(), reserved);
    }
}
