/**
 * Whether a gang may start or be enqueued, going by its queue, its namespace and the free capacity, and the wait reason
 * if not.
 */
@NullMarked
package io.merapi.scheduler.enqueue;

import org.jspecify.annotations.NullMarked;
