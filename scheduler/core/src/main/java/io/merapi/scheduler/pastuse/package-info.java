/** Compares queues by what they have used in the past, divided by their weights. */
@NullMarked
package io.merapi.scheduler.pastuse;

import org.jspecify.annotations.NullMarked;
