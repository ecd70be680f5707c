/** The results of a benchmark, its performance targets, and their output as Markdown, JSON and SVG. */
@NullMarked
package io.merapi.bench.results;

import org.jspecify.annotations.NullMarked;
