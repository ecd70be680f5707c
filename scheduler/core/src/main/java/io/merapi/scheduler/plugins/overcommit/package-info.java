/** The {@code overcommit} plugin: limits how much is enqueued beyond the cluster's capacity. */
@NullMarked
package io.merapi.scheduler.plugins.overcommit;

import org.jspecify.annotations.NullMarked;
