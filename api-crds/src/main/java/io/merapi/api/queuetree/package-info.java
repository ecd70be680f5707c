/** The hierarchy of queues, as the webhook, the controller, the scheduler and the command line all read it. */
@NullMarked
package io.merapi.api.queuetree;

import org.jspecify.annotations.NullMarked;
