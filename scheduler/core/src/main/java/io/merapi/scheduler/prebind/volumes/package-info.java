/**
 * Which nodes can serve a pod's volumes, and what must be written for its claims before it is bound. {@code Storage} is the
 * ledger, and the only way in.
 */
@NullMarked
package io.merapi.scheduler.prebind.volumes;

import org.jspecify.annotations.NullMarked;
