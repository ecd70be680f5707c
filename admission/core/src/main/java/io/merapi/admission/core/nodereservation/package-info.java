/** The validation of NodeReservations. */
@NullMarked
package io.merapi.admission.core.nodereservation;

import org.jspecify.annotations.NullMarked;
