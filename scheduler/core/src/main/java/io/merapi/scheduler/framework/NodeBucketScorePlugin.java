package io.merapi.scheduler.framework;

import io.merapi.scheduler.cache.NodeTraits;
import io.merapi.scheduler.cache.Shape;
import io.merapi.scheduler.resources.ResourceVector;

/**
 * Scores equal nodes with equal usage for a pod that fits on them. The result is cached, so it may depend only on the
 * arguments and the plugin's settings.
 *
 * <p>All scores are added, and the highest sum wins. Switch: {@code enableNodeOrder}.
 */
public non-sealed interface NodeBucketScorePlugin extends Plugin {
    /** By convention 0 to 100, times the plugin's weight. {@code used} does not include the pod. */
    double score(Shape pod, NodeTraits node, ResourceVector used);
}
