/**
 * Holds for the part of a PodGroup's minResources that has no pods yet, such as a Spark driver's executors.
 */
@NullMarked
package io.merapi.scheduler.minresources;

import org.jspecify.annotations.NullMarked;
