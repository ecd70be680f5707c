/** Reconciles HyperNodes, and creates those that node labels describe. */
@NullMarked
package io.merapi.controller.wiring.hypernode;

import org.jspecify.annotations.NullMarked;
