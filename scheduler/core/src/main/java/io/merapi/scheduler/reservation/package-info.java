/**
 * Looks ahead by the jobs' estimates: which nodes to reserve for a gang ({@code ReservationPlanner}), when it will need them
 * ({@code Timeline}), and when waiting gangs will start ({@code StartTimes}).
 */
@NullMarked
package io.merapi.scheduler.reservation;

import org.jspecify.annotations.NullMarked;
