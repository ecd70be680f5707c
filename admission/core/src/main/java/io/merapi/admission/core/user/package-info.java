/** Records who submitted a piece of work, and keeps anyone from forging or changing that record. */
@NullMarked
package io.merapi.admission.core.user;

import org.jspecify.annotations.NullMarked;
