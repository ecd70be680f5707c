/**
 * What is written on PodGroups, pods and queues after a cycle, and what the metrics and {@code why} show. Only
 * differences are written.
 */
@NullMarked
package io.merapi.scheduler.status;

import org.jspecify.annotations.NullMarked;
