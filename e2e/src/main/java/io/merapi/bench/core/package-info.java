/** JMH benchmarks of the scheduler's core, with no cluster. */
@NullMarked
package io.merapi.bench.core;

import org.jspecify.annotations.NullMarked;
