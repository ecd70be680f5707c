/** Defaulting and validation of Queues, and of the queue that a Job or PodGroup refers to. */
@NullMarked
package io.merapi.admission.core.queue;

import org.jspecify.annotations.NullMarked;
