/** The {@code usage} plugin: schedules by the measured load of the nodes. */
@NullMarked
package io.merapi.scheduler.plugins.usage;

import org.jspecify.annotations.NullMarked;
