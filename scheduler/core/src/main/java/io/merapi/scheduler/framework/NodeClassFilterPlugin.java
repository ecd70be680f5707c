package io.merapi.scheduler.framework;

import io.merapi.api.placement.NodeConstraints;
import io.merapi.scheduler.cache.NodeTraits;
import org.jspecify.annotations.Nullable;

/**
 * Filters a whole class of equal nodes for a pod, whatever runs on them. The result is cached, so it may depend only on
 * the arguments and the plugin's settings, and only a change of the node can unblock the pod.
 *
 * <p>{@link NodeTraits} has only the labels that some pod selects by. To read any other label, use {@link
 * PerNodeFilterPlugin}.
 *
 * <p>A node must pass every filter. The first that fails, in file order, gives the reason. Switch: {@code
 * enablePredicate}.
 */
public non-sealed interface NodeClassFilterPlugin extends Plugin {
    /** Null if the node passes. Otherwise the rest of a sentence that starts with "nodes", such as "are cordoned". */
    @Nullable
    String filterReason(NodeConstraints pod, NodeTraits node);
}
