package io.merapi.scheduler.framework;

import io.merapi.scheduler.cache.Pool;
import io.merapi.scheduler.cache.QueueInfo;

/**
 * Filters and scores whole pools of nodes for a queue. Fair shares are computed over the pools that a queue may use.
 */
public non-sealed interface PoolPlugin extends Plugin {
    /** Every plugin must allow the pool. Switch: {@code enablePredicate}. */
    boolean allows(QueueInfo queue, Pool pool);

    /** Is added to the score of each node in the pool. Switch: {@code enableNodeOrder}. */
    double score(QueueInfo queue, Pool pool);
}
