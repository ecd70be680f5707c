package io.merapi.scheduler.plugins;

import java.util.Comparator;

/**
 * Queues share by weight. A share is a place in the order, never a limit: a queue that has its share still gets the room that
 * no queue ahead of it can use.
 */
record ProportionPlugin() implements QueueOrder {
    private static final Comparator<QueueStanding> ORDER = Comparator.<QueueStanding>comparingInt(
                    standing -> -standing.queue().terms().priority())
            .thenComparing(standing -> !standing.underShare())
            .thenComparingDouble(
                    standing -> standing.use() / standing.queue().terms().weight())
            .thenComparingInt(standing -> -standing.queue().terms().weight());

    @Override
    public int compareQueues(QueueStanding a, QueueStanding b) {
        return ORDER.compare(a, b);
    }
}
