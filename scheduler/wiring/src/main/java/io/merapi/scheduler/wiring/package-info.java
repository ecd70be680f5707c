/**
 * Connects the scheduler's core to an API server: watched objects become changes, and the effects of a plan become
 * writes. Start at {@link io.merapi.scheduler.wiring.SchedulerWiring}.
 */
@NullMarked
package io.merapi.scheduler.wiring;

import org.jspecify.annotations.NullMarked;
