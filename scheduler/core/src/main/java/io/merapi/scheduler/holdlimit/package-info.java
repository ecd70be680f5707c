/**
 * Ends the reservations and preemptions that keep too much capacity idle.
 */
@NullMarked
package io.merapi.scheduler.holdlimit;

import org.jspecify.annotations.NullMarked;
