/** Keeps PodGroups for the pods that no Volcano Job owns, such as those of a Deployment. */
@NullMarked
package io.merapi.controller.wiring.autogroup;

import org.jspecify.annotations.NullMarked;
