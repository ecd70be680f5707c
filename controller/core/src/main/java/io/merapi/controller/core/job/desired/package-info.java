/** Which PodGroup, pods and dependent resources a job should have. */
@NullMarked
package io.merapi.controller.core.job.desired;

import org.jspecify.annotations.NullMarked;
