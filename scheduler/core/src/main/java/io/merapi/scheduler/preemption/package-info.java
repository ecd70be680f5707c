/**
 * Preempt and reclaim: finds the fewest victims that let a whole gang fit, evicts them, and holds the capacity for the
 * preemptor.
 */
@NullMarked
package io.merapi.scheduler.preemption;

import org.jspecify.annotations.NullMarked;
