/** Exact amounts of resources, as dense vectors. */
@NullMarked
package io.merapi.scheduler.resources;

import org.jspecify.annotations.NullMarked;
