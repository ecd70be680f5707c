/** Discovers HyperNodes from node labels, and counts the nodes of each. */
@NullMarked
package io.merapi.controller.core.hypernode;

import org.jspecify.annotations.NullMarked;
