package io.merapi.scheduler.plugins;

import io.merapi.scheduler.model.NodeTraits;
import io.merapi.scheduler.model.Shape;
import io.merapi.scheduler.resources.Amounts;

/** Rates a node that the pod fits on. Scores add up, and the highest sum wins. The arguments must be all that it depends on. */
interface NodeScore {
    double score(Shape pod, NodeTraits node, Amounts used);
}
