/** Enforces which namespaces and priority classes a QueuePolicy allows in its queues. */
@NullMarked
package io.merapi.scheduler.queuepolicy;

import org.jspecify.annotations.NullMarked;
