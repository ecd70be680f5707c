/** Who may issue which Command. */
@NullMarked
package io.merapi.admission.core.command;

import org.jspecify.annotations.NullMarked;
