package io.merapi.scheduler.framework;

import io.merapi.scheduler.cache.Pool;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.resources.ResourceVector;
import java.util.Collection;

/**
 * Says what one queue may take back from another. The claimant must end up within its share and the victim must be beyond its own,
 * so that the victim cannot claim the same room in turn. Use is read as it stands, with any victims so far already gone.
 */
public interface ReclaimPlugin {
    /** Of those that are configured, the first that speaks for a pair decides. */
    default boolean appliesTo(QueueInfo preemptor, QueueInfo victim) {
        return true;
    }

    /** Whether a queue's share includes what others leave unasked. */
    default boolean dependsOnDemand() {
        return false;
    }

    /** Whether the claimant is within its share with this much more. */
    boolean mayReclaim(ReclaimRequest request, QueueInfo victim, ResourceVector more);

    /** Whether the victim has room beyond its share in what it would lose, counting what is only {@code reserved} for it. */
    boolean isReclaimable(
            ReclaimRequest request,
            QueueInfo victim,
            ResourceVector loss,
            Collection<Pool> where,
            ResourceVector reserved);

    /** False only if no loss at all would be in excess. */
    default boolean mayHaveReclaimable(ReclaimRequest request, QueueInfo victim, ResourceVector reserved) {
        return isReclaimable(request, victim, victim.ownUsage().used().plus(reserved), request.pools(), reserved);
    }
}
