/**
 * Runs the scheduler and the controller on the in-memory cluster under faults that a seed decides, and checks their
 * promises. Start at {@link io.merapi.simulation.Simulation}; docs/reference/faults.md describes it.
 */
package io.merapi.simulation;
