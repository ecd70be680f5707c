package io.merapi.scheduler.plugins;

import io.merapi.scheduler.model.Pool;
import io.merapi.scheduler.model.QueueAccount;

/** Ties queues to pools. Every rule must allow a pool, and preferences add to the scores of its nodes. */
interface PoolRule {
    boolean allows(QueueAccount queue, Pool pool);

    double preference(QueueAccount queue, Pool pool);
}
