/** Detects known mistakes in the PodGroups that other operators create. */
@NullMarked
package io.merapi.controller.core.integrations;

import org.jspecify.annotations.NullMarked;
