/** The output of planning a job: the requests to send. */
@NullMarked
package io.merapi.controller.core.job.plan;

import org.jspecify.annotations.NullMarked;
