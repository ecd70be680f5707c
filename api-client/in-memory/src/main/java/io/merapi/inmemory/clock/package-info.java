/** The virtual time of an in-memory cluster, and the queue of tasks that takes the place of threads. */
@NullMarked
package io.merapi.inmemory.clock;

import org.jspecify.annotations.NullMarked;
