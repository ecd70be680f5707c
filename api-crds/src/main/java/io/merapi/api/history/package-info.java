/** The history of a vcjob or a PodGroup: each run's start and end, and why it ended. */
@NullMarked
package io.merapi.api.history;

import org.jspecify.annotations.NullMarked;
