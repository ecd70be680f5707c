/** Who is admitted, placed, bound or released next. */
@NullMarked
package io.merapi.scheduler.cycle;

import org.jspecify.annotations.NullMarked;
