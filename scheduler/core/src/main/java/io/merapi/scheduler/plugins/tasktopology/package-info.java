/** The {@code task-topology} plugin: affinity and anti-affinity between the tasks of one job. */
@NullMarked
package io.merapi.scheduler.plugins.tasktopology;

import org.jspecify.annotations.NullMarked;
