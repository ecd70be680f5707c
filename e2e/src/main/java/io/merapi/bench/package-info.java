/** {@code ./dev bench}, which runs the workloads and writes the report. docs/performance.md explains the method. */
@NullMarked
package io.merapi.bench;

import org.jspecify.annotations.NullMarked;
