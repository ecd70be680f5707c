/** Automatic PodGroups, for pods that name the scheduler and no group. */
@NullMarked
package io.merapi.controller.core.workload;

import org.jspecify.annotations.NullMarked;
