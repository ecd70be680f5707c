/** Runs reconcilers in the Operator SDK, and guards against known faults of the SDK and of fabric8's informers. */
@NullMarked
package io.merapi.controller.service.operator;

import org.jspecify.annotations.NullMarked;
