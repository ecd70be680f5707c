/** The {@code binpack} plugin: fills nodes before it starts on empty ones. */
@NullMarked
package io.merapi.scheduler.plugins.binpack;

import org.jspecify.annotations.NullMarked;
