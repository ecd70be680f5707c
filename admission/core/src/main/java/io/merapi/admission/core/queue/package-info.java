/** Defaults and rules for queues, and for the choice of a queue by a job or a pod group. */
@NullMarked
package io.merapi.admission.core.queue;

import org.jspecify.annotations.NullMarked;
