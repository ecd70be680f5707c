package io.merapi.scheduler.framework;

import io.merapi.scheduler.cache.NodeTraits;
import io.merapi.scheduler.cache.Shape;
import io.merapi.scheduler.resources.ResourceVector;

/** Rates a node that the pod fits on. Scores add up, and the highest sum wins. The arguments must be all that it depends on. */
public interface NodeScorePlugin {
    double score(Shape pod, NodeTraits node, ResourceVector used);
}
