/** What holds a gang back because of its user: a QueuePolicy's {@code perUser}, and the fairshare plugin's enqueue gate. */
@NullMarked
package io.merapi.scheduler.userlimits;

import org.jspecify.annotations.NullMarked;
