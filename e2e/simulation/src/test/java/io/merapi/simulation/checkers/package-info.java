/** Fails a run when a plan, a write or a lasting state breaks a promise of the services. */
package io.merapi.simulation.checkers;
