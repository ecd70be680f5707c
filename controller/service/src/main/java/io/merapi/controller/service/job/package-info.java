/** The Operator SDK's reconciler of Jobs. */
@NullMarked
package io.merapi.controller.service.job;

import org.jspecify.annotations.NullMarked;
