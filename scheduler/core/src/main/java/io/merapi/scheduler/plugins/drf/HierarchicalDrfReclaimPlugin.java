package io.merapi.scheduler.plugins.drf;

import io.merapi.scheduler.cache.Pool;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.framework.ReclaimPlugin;
import io.merapi.scheduler.framework.ReclaimRequest;
import io.merapi.scheduler.resources.ResourceVector;
import java.util.Collection;

/**
 * Lets a queue reclaim by hierarchical DRF, as long as its side of the tree ends up with no more per weight than the
 * victim's.
 */
record HierarchicalDrfReclaimPlugin(DrfQueueTree tree) implements ReclaimPlugin {
    @Override
    public int precedence() {
        return 200;
    }

    @Override
    public boolean mayReclaim(ReclaimRequest request, QueueInfo victim, ResourceVector more) {
        return tree.weightedShare(request.reclaimer(), victim, more)
                <= tree.weightedShare(victim, request.reclaimer(), victim.reserved());
    }

    @Override
    public boolean isReclaimable(
            ReclaimRequest request,
            QueueInfo victim,
            ResourceVector loss,
            Collection<Pool> where,
            ResourceVector reserved) {
        return tree.weightedShare(request.reclaimer(), victim, request.requested())
                <= tree.weightedShare(
                        victim,
                        request.reclaimer(),
                        reserved.isZero() ? ResourceVector.NONE.minus(loss) : ResourceVector.NONE);
    }

    @Override
    public boolean isAboveShare(ReclaimRequest request, QueueInfo victim) {
        return tree.weightedShare(request.reclaimer(), victim, request.requested())
                < tree.weightedShare(victim, request.reclaimer(), ResourceVector.NONE);
    }

    @Override
    public boolean mayHaveReclaimable(ReclaimRequest request, QueueInfo victim, ResourceVector reserved) {
        return true;
    }
}
