/** Warns about mistakes in the PodGroups that other operators create. */
@NullMarked
package io.merapi.controller.wiring.integrations;

import org.jspecify.annotations.NullMarked;
