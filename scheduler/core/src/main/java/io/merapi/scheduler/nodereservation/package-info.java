/**
 * NodeReservations over time: which nodes each gang may use, the pods that remain when one starts, and their status. A
 * reservation for a starving gang is something else, and is in the package {@code reservation}.
 */
@NullMarked
package io.merapi.scheduler.nodereservation;

import org.jspecify.annotations.NullMarked;
