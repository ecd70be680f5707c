package io.merapi.scheduler.plugins.fairshare;

import io.merapi.scheduler.framework.QueueOrderKey;
import io.merapi.scheduler.framework.QueueOrderPlugin;
import io.merapi.scheduler.pastuse.QueueStandings;
import io.merapi.scheduler.pastuse.Standing;
import io.merapi.scheduler.pastuse.UseMeasure;

/**
 * Orders queues by priority, then by whether they are within their guarantee, and then by their past use divided by
 * their weight. Queues that have used nothing are left to the other plugins.
 */
record PastUseQueueOrder(QueueStandings standings) implements QueueOrderPlugin {
    @Override
    public int compareQueues(QueueOrderKey a, QueueOrderKey b) {
        int byPriority =
                Integer.compare(b.queue().spec().priority(), a.queue().spec().priority());
        if (byPriority != 0 || !standings.areComparable(a.queue(), b.queue())) {
            return byPriority;
        }
        UseMeasure measureOfA = standings.measureFor(a.requested(), a.pools());
        UseMeasure measureOfB = standings.measureFor(b.requested(), b.pools());
        Standing first = standings.of(a.queue(), b.queue(), measureOfA);
        Standing second = standings.of(b.queue(), a.queue(), measureOfB);
        if (first.hasUsedNothing() && second.hasUsedNothing()) {
            return 0;
        }
        int byRight = Boolean.compare(
                standings.isEntitled(b.queue(), a.queue(), b.requested()),
                standings.isEntitled(a.queue(), b.queue(), a.requested()));
        return byRight != 0
                ? byRight
                : Double.compare(expectedUse(a, b, first, measureOfA), expectedUse(b, a, second, measureOfB));
    }

    private double expectedUse(QueueOrderKey key, QueueOrderKey other, Standing standing, UseMeasure measure) {
        double present = standings.followsHierarchy()
                ? standings.presentUse(key.queue(), other.queue(), measure)
                : key.dominantShare() / standing.weight();
        return standing.past() + present * standings.lookaheadSeconds();
    }

    /** With target queues, two of them can compare otherwise than each does with a third, which a heap cannot hold. */
    @Override
    public boolean dependsOnOtherQueues() {
        return standings.followsHierarchy()
                || !standings.settings().targetQueues().isEmpty();
    }

    /** The other plugins almost always see a difference, so listed after them this one would never be asked. */
    @Override
    public boolean overridesFileOrder() {
        return true;
    }
}
