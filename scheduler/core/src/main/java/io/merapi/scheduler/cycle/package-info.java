/**
 * The order of the scheduling cycle. This is the only package that knows every feature; start with {@code
 * SchedulingCycle}.
 */
@NullMarked
package io.merapi.scheduler.cycle;

import org.jspecify.annotations.NullMarked;
