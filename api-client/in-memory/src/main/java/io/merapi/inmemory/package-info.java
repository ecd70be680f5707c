/**
 * A Kubernetes cluster in memory that runs the real wiring of the scheduler and the controller. The command line's
 * {@code why} and {@code simulate}, the fault simulation and the scenario tests all use it. Start at {@link
 * io.merapi.inmemory.InMemoryCluster}.
 */
@NullMarked
package io.merapi.inmemory;

import org.jspecify.annotations.NullMarked;
