package io.merapi.scheduler.framework;

import io.merapi.api.placement.NodeConstraints;
import io.merapi.scheduler.cache.NodeTraits;
import org.jspecify.annotations.Nullable;

/** Rules nodes out for a pod, whatever is on them. Every filter must pass. */
public interface NodeFilterPlugin {
    /** Null if the node will do, else what is wrong with it, worded to follow "nodes". */
    @Nullable
    String filterReason(NodeConstraints pod, NodeTraits node);
}
