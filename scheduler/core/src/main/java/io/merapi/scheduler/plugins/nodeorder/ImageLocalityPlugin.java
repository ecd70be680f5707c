package io.merapi.scheduler.plugins.nodeorder;

import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.NodeCache;
import io.merapi.scheduler.framework.FavoredNodes;
import io.merapi.scheduler.framework.FavoredNodesPlugin;
import org.jspecify.annotations.Nullable;

/** Favors the nodes that already have a pod's container images. */
record ImageLocalityPlugin(NodeCache nodes, int weight) implements FavoredNodesPlugin {
    @Override
    public @Nullable FavoredNodes favoredNodes(Gang gang, String role) {
        return ImageLocality.of(gang.images(role), nodes, weight);
    }
}
