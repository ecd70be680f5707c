/** Plans a Queue's state and parent, and counts its PodGroups. */
@NullMarked
package io.merapi.controller.core.queue;

import org.jspecify.annotations.NullMarked;
