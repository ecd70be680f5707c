/** Runs the wiring of the scheduler and the controller as processes of an in-memory cluster. */
@NullMarked
package io.merapi.inmemory.replica;

import org.jspecify.annotations.NullMarked;
