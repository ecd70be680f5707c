/** The QueuePolicy resource, and what the policies on a queue's path to root add up to. */
@NullMarked
package io.merapi.api.queuepolicy;

import org.jspecify.annotations.NullMarked;
