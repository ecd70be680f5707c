package io.merapi.scheduler.framework;

/** Orders queues. The first plugin in the file that sees a difference decides; then age, then name. */
public interface QueueOrderPlugin {
    int compareQueues(QueueOrderKey a, QueueOrderKey b);
}
