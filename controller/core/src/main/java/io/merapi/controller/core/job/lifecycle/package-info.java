/** The state machine of a job's phases. */
@NullMarked
package io.merapi.controller.core.job.lifecycle;

import org.jspecify.annotations.NullMarked;
