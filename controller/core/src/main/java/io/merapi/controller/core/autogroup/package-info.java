/** Plans PodGroups for pods that no Volcano Job owns: automatic ones, and copies of other schedulers' PodGroups. */
@NullMarked
package io.merapi.controller.core.autogroup;

import org.jspecify.annotations.NullMarked;
