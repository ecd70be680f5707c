/** The rules for which nodes a pod fits on, shared by the scheduler and the admission warnings. */
@NullMarked
package io.merapi.api.placement;

import org.jspecify.annotations.NullMarked;
