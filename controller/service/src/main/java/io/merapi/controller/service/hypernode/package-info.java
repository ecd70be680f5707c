/** The Operator SDK's reconciler of HyperNodes. */
@NullMarked
package io.merapi.controller.service.hypernode;

import org.jspecify.annotations.NullMarked;
