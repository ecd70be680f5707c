/**
 * The output of the scheduler: each cycle returns a {@link io.merapi.scheduler.plan.Plan}, which lists the requests to
 * make.
 */
@NullMarked
package io.merapi.scheduler.plan;

import org.jspecify.annotations.NullMarked;
