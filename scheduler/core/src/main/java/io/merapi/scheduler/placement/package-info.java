/** Finds nodes for a set of pods, all or none, and explains a failure. */
@NullMarked
package io.merapi.scheduler.placement;

import org.jspecify.annotations.NullMarked;
