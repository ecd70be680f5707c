/** Defaulting and validation of PodGroups. */
@NullMarked
package io.merapi.admission.core.podgroup;

import org.jspecify.annotations.NullMarked;
