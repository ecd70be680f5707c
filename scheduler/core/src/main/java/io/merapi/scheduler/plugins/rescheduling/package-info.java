/** The {@code rescheduling} plugin: moves pods from busy nodes to idle ones. */
@NullMarked
package io.merapi.scheduler.plugins.rescheduling;

import org.jspecify.annotations.NullMarked;
