/** The {@code tdm} (time-division multiplexing) plugin: lends nodes to batch jobs for part of each day. */
@NullMarked
package io.merapi.scheduler.plugins.tdm;

import org.jspecify.annotations.NullMarked;
