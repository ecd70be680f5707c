/**
 * Enforces a QueuePolicy's runTime.default and runTime.max. {@link io.merapi.scheduler.runlimit.RunTimeClock} counts
 * each gang's running time, and {@link io.merapi.scheduler.runlimit.RunTimeEnforcer} warns and ends it.
 */
@NullMarked
package io.merapi.scheduler.runlimit;

import org.jspecify.annotations.NullMarked;
