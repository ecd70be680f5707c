package io.merapi.scheduler.framework;

import io.merapi.scheduler.cache.Pool;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.resources.ResourceVector;

/** What each queue's weight gives it, at one moment. */
public interface DeservedShares {
    /** Of the ordinary resources. */
    ResourceVector of(QueueInfo queue, Pool pool);

    /** Of all vendors together, as a derived resource. */
    long gpus(QueueInfo queue);

    /** The part of those that lies in the pool. It is less than the queue has there only if others can get theirs nowhere else, or it has too many. */
    long gpus(QueueInfo queue, Pool pool);
}
