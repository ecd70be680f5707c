/**
 * Dynamic Resource Allocation ({@code resource.k8s.io/v1}): which nodes have the devices that a pod claims, and what
 * must be written to its ResourceClaims before it is bound. {@link DeviceLedger} is the only entry point.
 */
@NullMarked
package io.merapi.scheduler.prebind.dra;

import org.jspecify.annotations.NullMarked;
