/** Defaults and rules for pod groups. */
@NullMarked
package io.merapi.admission.core.podgroup;

import org.jspecify.annotations.NullMarked;
