/** What the scheduler keeps of DeviceClasses, ResourceSlices and ResourceClaims, and of the claims in a pod's spec. */
@NullMarked
package io.merapi.scheduler.facts.dra;

import org.jspecify.annotations.NullMarked;
