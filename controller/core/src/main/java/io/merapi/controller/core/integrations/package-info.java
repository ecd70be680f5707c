/** What is known to go wrong in the PodGroups that other systems make. */
@NullMarked
package io.merapi.controller.core.integrations;

import org.jspecify.annotations.NullMarked;
