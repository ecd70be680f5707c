/**
 * Evicts pods for the sake of their nodes, when no waiting gang has asked for it.
 */
@NullMarked
package io.merapi.scheduler.descheduling;

import org.jspecify.annotations.NullMarked;
