/**
 * Taking room back: whose room a gang may take ({@code Grounds}), and the fewest and cheapest victims that will do
 * ({@code EvictionPlanner}). It only plans, and evicts nobody.
 */
@NullMarked
package io.merapi.scheduler.preemption.victims;

import org.jspecify.annotations.NullMarked;
