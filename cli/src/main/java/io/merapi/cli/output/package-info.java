/** Prints tables, JSON and YAML, and formats durations and amounts. */
@NullMarked
package io.merapi.cli.output;

import org.jspecify.annotations.NullMarked;
