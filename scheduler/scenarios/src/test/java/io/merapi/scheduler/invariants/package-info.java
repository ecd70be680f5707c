/** Tests of the guarantees that span all of the scheduler's features, mostly on random scenarios. */
package io.merapi.scheduler.invariants;
