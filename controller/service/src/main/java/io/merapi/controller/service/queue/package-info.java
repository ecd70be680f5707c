/** The Operator SDK's reconciler of Queues. */
@NullMarked
package io.merapi.controller.service.queue;

import org.jspecify.annotations.NullMarked;
