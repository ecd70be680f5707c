package io.merapi.scheduler.plugins.drf;

import io.merapi.scheduler.framework.QueueOrderKey;
import io.merapi.scheduler.framework.QueueOrderPlugin;

/**
 * Orders queues by hierarchical DRF: where their paths in the tree part, the side with the lower share per weight goes
 * first.
 */
record HierarchicalDrfOrderPlugin(DrfQueueTree tree) implements QueueOrderPlugin {
    @Override
    public int compareQueues(QueueOrderKey a, QueueOrderKey b) {
        return a.queue().equals(b.queue())
                ? 0
                : Double.compare(
                        tree.scaledWeightedShare(a.queue(), b.queue()), tree.scaledWeightedShare(b.queue(), a.queue()));
    }

    @Override
    public boolean dependsOnOtherQueues() {
        return true;
    }
}
