/** The {@code capacity} plugin: each queue deserves the amounts in its spec. */
@NullMarked
package io.merapi.scheduler.plugins.capacity;

import org.jspecify.annotations.NullMarked;
