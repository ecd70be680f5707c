/** The NodeReservation resource: a maintenance window, or a booking of nodes for some queues. */
@NullMarked
package io.merapi.api.nodereservation;

import org.jspecify.annotations.NullMarked;
