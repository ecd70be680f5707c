/**
 * Chooses the kinds of GPU for the tasks that leave that to the scheduler.
 */
@NullMarked
package io.merapi.scheduler.gpu;

import org.jspecify.annotations.NullMarked;
