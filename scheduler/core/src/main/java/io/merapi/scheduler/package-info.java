/** The scheduler's core: facts and the time go in, and a plan comes out. */
@NullMarked
package io.merapi.scheduler;

import org.jspecify.annotations.NullMarked;
