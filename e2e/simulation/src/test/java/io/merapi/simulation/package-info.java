/**
 * The real scheduler and controller, from their watch listeners to their write lanes, on a simulated API server and clock. One seed
 * decides the cluster, the work and every fault. {@link io.merapi.simulation.Simulation} is the table of contents.
 */
package io.merapi.simulation;
