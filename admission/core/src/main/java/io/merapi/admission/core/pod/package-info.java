/** Defaulting of schedulerName for pods in the namespaces that opt in. */
@NullMarked
package io.merapi.admission.core.pod;

import org.jspecify.annotations.NullMarked;
