/** Defaulting and validation of Jobs. */
@NullMarked
package io.merapi.admission.core.job;

import org.jspecify.annotations.NullMarked;
