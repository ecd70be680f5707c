/** The {@code priority} plugin: higher priority goes first, and may preempt lower. */
@NullMarked
package io.merapi.scheduler.plugins.priority;

import org.jspecify.annotations.NullMarked;
