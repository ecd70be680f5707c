/** Reconciles JobFlows. */
@NullMarked
package io.merapi.controller.wiring.jobflow;

import org.jspecify.annotations.NullMarked;
