package io.merapi.scheduler.framework;

import io.merapi.scheduler.cache.Pool;
import io.merapi.scheduler.cache.QueueInfo;

/** Ties queues to pools. Every rule must allow a pool, and preferences add to the scores of its nodes. */
public interface PoolPlugin {
    boolean allows(QueueInfo queue, Pool pool);

    double score(QueueInfo queue, Pool pool);
}
