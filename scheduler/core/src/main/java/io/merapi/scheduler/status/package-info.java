/** What is written on groups, pods and queues once the deciding is done: only what differs from what they already say. */
@NullMarked
package io.merapi.scheduler.status;

import org.jspecify.annotations.NullMarked;
