/** The Operator SDK's reconciler of JobFlows. */
@NullMarked
package io.merapi.controller.service.jobflow;

import org.jspecify.annotations.NullMarked;
