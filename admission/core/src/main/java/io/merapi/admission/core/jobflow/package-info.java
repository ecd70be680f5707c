/** Validation of JobFlows and JobTemplates. */
@NullMarked
package io.merapi.admission.core.jobflow;

import org.jspecify.annotations.NullMarked;
