/** A minimal API client for the benchmarks, which uses little CPU on the machine that is being measured. */
@NullMarked
package io.merapi.bench.client;

import org.jspecify.annotations.NullMarked;
