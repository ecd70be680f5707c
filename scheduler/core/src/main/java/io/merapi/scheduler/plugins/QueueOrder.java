package io.merapi.scheduler.plugins;

/** Orders queues. The first plugin in the file that sees a difference decides; then age, then name. */
interface QueueOrder {
    int compareQueues(QueueStanding a, QueueStanding b);
}
