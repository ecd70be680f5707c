/** Decisions as values. */
@NullMarked
package io.merapi.scheduler.plan;

import org.jspecify.annotations.NullMarked;
