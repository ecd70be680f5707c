/**
 * {@code ./dev bench}, which runs the workloads and writes the report. docs/reference/performance.md explains the
 * method.
 */
@NullMarked
package io.merapi.bench;

import org.jspecify.annotations.NullMarked;
