/** Gives a kind of GPU to a new pod outside a vcjob that asks for merapi.io/gpu. */
@NullMarked
package io.merapi.admission.core.gpupod;

import org.jspecify.annotations.NullMarked;
