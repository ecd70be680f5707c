/** The input of planning a job: a snapshot of its objects, and its pods classified by task and index. */
@NullMarked
package io.merapi.controller.core.job.state;

import org.jspecify.annotations.NullMarked;
