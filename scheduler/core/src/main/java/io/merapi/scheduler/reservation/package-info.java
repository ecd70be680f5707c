/**
 * Reserves capacity for starving gangs, backfills it with short jobs, and estimates when waiting gangs will start.
 */
@NullMarked
package io.merapi.scheduler.reservation;

import org.jspecify.annotations.NullMarked;
