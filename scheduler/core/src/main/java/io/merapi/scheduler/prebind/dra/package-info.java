/**
 * Dynamic Resource Allocation, as in {@code resource.k8s.io/v1}: which nodes have the devices that a pod claims, and what must be
 * written to its claims before it is bound. {@code Devices} is the ledger, and the only way in.
 */
@NullMarked
package io.merapi.scheduler.prebind.dra;

import org.jspecify.annotations.NullMarked;
