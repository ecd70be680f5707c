/** Validates QueuePolicies, and refuses the workloads that they do not allow. */
@NullMarked
package io.merapi.admission.core.queuepolicy;

import org.jspecify.annotations.NullMarked;
