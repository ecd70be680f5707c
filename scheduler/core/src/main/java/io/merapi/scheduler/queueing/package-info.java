/**
 * The scheduling queue: which gangs wait, in what order, and which of them are worth trying again.
 */
@NullMarked
package io.merapi.scheduler.queueing;

import org.jspecify.annotations.NullMarked;
