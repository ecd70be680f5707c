/** The {@code fairshare} plugin: orders queues, and the users of a queue, by what they have used in the past. */
@NullMarked
package io.merapi.scheduler.plugins.fairshare;

import org.jspecify.annotations.NullMarked;
