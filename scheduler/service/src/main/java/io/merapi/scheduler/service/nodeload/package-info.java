/** Polls a monitoring system for the measured load of the nodes, which the usage and rescheduling plugins need. */
@NullMarked
package io.merapi.scheduler.service.nodeload;

import org.jspecify.annotations.NullMarked;
