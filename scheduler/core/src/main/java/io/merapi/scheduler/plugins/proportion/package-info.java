/** The {@code proportion} plugin: queues share the cluster by weight. */
@NullMarked
package io.merapi.scheduler.plugins.proportion;

import org.jspecify.annotations.NullMarked;
