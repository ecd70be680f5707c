/** Validation and authorization of Commands. */
@NullMarked
package io.merapi.admission.core.command;

import org.jspecify.annotations.NullMarked;
