/**
 * Which nodes can use a pod's volumes, and what must be written to its PersistentVolumeClaims before it is bound.
 * {@link VolumeLedger} is the only entry point.
 */
@NullMarked
package io.merapi.scheduler.prebind.volumes;

import org.jspecify.annotations.NullMarked;
