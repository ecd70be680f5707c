/** The benchmark of fair share over time: the scheduler and the controller on the in-memory cluster, with the jobs of the Philly trace. */
@NullMarked
package io.merapi.bench.fairness;

import org.jspecify.annotations.NullMarked;
