/** A queue's place in the tree, and its state. */
@NullMarked
package io.merapi.controller.core.queue;

import org.jspecify.annotations.NullMarked;
