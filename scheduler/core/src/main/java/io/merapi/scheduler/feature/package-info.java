/**
 * What every feature of the scheduling cycle is built from: actions, event handlers, timers and the state of one cycle.
 */
@NullMarked
package io.merapi.scheduler.feature;

import org.jspecify.annotations.NullMarked;
