/**
 * Keeps the scheduler running after a cycle throws: it finds the gang or object at fault, quarantines it, and rebuilds
 * the cache without it. Start at {@link io.merapi.scheduler.recovery.FailureRecovery}.
 */
@NullMarked
package io.merapi.scheduler.recovery;

import org.jspecify.annotations.NullMarked;
