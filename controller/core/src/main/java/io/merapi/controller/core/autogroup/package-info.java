/** Automatic PodGroups, for pods that name the scheduler and no group, and mirrors of other schedulers' groups. */
@NullMarked
package io.merapi.controller.core.autogroup;

import org.jspecify.annotations.NullMarked;
