/** Defaults and rules for jobs. */
@NullMarked
package io.merapi.admission.core.job;

import org.jspecify.annotations.NullMarked;
