/** Runs the same workloads on Merapi, the floor and the peers. docs/performance.md has the method. */
@NullMarked
package io.merapi.bench;

import org.jspecify.annotations.NullMarked;
