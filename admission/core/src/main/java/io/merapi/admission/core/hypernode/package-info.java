/** Validation of HyperNodes. */
@NullMarked
package io.merapi.admission.core.hypernode;

import org.jspecify.annotations.NullMarked;
