/** Measures the CPU time, memory and API writes of the processes in a sandbox. */
@NullMarked
package io.merapi.bench.metering;

import org.jspecify.annotations.NullMarked;
