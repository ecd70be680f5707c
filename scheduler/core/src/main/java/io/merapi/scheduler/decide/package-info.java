/** Who is admitted, placed, bound or released next. */
@NullMarked
package io.merapi.scheduler.decide;

import org.jspecify.annotations.NullMarked;
