/** The {@code sla} plugin: limits how long a gang waits. */
@NullMarked
package io.merapi.scheduler.plugins.sla;

import org.jspecify.annotations.NullMarked;
