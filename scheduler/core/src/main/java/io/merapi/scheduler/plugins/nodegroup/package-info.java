/** The {@code nodegroup} plugin: ties queues to groups of nodes. */
@NullMarked
package io.merapi.scheduler.plugins.nodegroup;

import org.jspecify.annotations.NullMarked;
