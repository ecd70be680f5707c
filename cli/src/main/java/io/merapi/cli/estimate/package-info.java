/** Estimates the pods that a user may not list from their PodGroups, so that the scheduler can run for that user too. */
@NullMarked
package io.merapi.cli.estimate;

import org.jspecify.annotations.NullMarked;
