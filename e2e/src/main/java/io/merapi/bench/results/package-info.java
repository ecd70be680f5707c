/** What was measured, and the forms in which it is shown. Nothing here does I/O. */
@NullMarked
package io.merapi.bench.results;

import org.jspecify.annotations.NullMarked;
