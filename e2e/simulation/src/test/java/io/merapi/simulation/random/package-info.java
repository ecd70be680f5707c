/** What a seed decides: the faults, the features of the scenario, and every random number. */
package io.merapi.simulation.random;
