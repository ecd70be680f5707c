/** Benchmarks of the scheduler's core alone, with no control plane. */
@NullMarked
package io.merapi.bench.core;

import org.jspecify.annotations.NullMarked;
