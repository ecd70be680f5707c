/** The status that a job should have, with its reason and message. */
@NullMarked
package io.merapi.controller.core.job.status;

import org.jspecify.annotations.NullMarked;
