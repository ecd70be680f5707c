/** Reconciles Jobs: keeps a cache for each, runs its planner and sends the planned writes. */
@NullMarked
package io.merapi.controller.wiring.job;

import org.jspecify.annotations.NullMarked;
