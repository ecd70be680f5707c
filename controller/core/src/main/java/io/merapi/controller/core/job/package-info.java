/**
 * Plans a Volcano Job. {@link io.merapi.controller.core.job.JobCache} collects its objects, and {@link
 * io.merapi.controller.core.job.JobPlanner} runs the steps that the subpackages hold.
 */
@NullMarked
package io.merapi.controller.core.job;

import org.jspecify.annotations.NullMarked;
