/**
 * What the scheduler keeps of PersistentVolumeClaims, PersistentVolumes, StorageClasses and CSI objects, and of the
 * volumes in a pod's spec.
 */
@NullMarked
package io.merapi.scheduler.facts.volumes;

import org.jspecify.annotations.NullMarked;
