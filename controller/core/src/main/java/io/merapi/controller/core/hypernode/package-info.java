/** HyperNodes: their node counts, and their discovery from the nodes' labels. */
@NullMarked
package io.merapi.controller.core.hypernode;

import org.jspecify.annotations.NullMarked;
