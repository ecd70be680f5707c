package io.merapi.scheduler.framework;

import io.merapi.scheduler.cache.Gang;
import org.jspecify.annotations.Nullable;

/**
 * Gives a bonus score to nodes that it can list, such as those that already have a pod's images. It is cheaper than a
 * {@link PerNodeScorePlugin}, because only up to 64 of those nodes are compared with the otherwise best one.
 *
 * <p>The bonuses are added to each other and to all other scores. Switch: {@code enableNodeOrder}.
 */
public non-sealed interface FavoredNodesPlugin extends Plugin {
    /** Null if no node is favored for the pods of this task. */
    @Nullable
    FavoredNodes favoredNodes(Gang gang, String role);
}
