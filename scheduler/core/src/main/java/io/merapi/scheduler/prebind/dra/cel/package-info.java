/**
 * Compiles and evaluates the CEL expressions that select DRA devices, with Kubernetes' extra functions and a cost
 * limit.
 */
@NullMarked
package io.merapi.scheduler.prebind.dra.cel;

import org.jspecify.annotations.NullMarked;
