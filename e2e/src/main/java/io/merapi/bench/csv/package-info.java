/** Reads the files of published traces. */
@NullMarked
package io.merapi.bench.csv;

import org.jspecify.annotations.NullMarked;
