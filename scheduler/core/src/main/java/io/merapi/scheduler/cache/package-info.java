/**
 * The scheduler's view of the cluster, updated in place by one thread. It keeps the accounts of nodes, queues and
 * gangs, and decides nothing.
 */
@NullMarked
package io.merapi.scheduler.cache;

import org.jspecify.annotations.NullMarked;
