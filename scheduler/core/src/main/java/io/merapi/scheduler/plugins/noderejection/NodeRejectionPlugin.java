package io.merapi.scheduler.plugins.noderejection;

import io.merapi.scheduler.cache.AvoidedNode;
import io.merapi.scheduler.cache.AvoidedNodeCache;
import io.merapi.scheduler.cache.ClusterEvent;
import io.merapi.scheduler.framework.PerNodeChecks;
import io.merapi.scheduler.framework.PerNodeFilterPlugin;
import io.merapi.scheduler.framework.PluginFactory;
import io.merapi.scheduler.framework.PodContext;
import io.merapi.scheduler.framework.PodScope;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Keeps a pod off the nodes whose kubelet has recently rejected a pod of the same shape. */
public record NodeRejectionPlugin(AvoidedNodeCache rejections) implements PerNodeFilterPlugin {
    public static final PluginFactory ALWAYS_ON = cache -> List.of(new NodeRejectionPlugin(cache.rejections()));

    @Override
    public PodScope scope() {
        return PodScope.where((_, pods) -> !rejections.avoidedBy(pods.shape()).isEmpty());
    }

    @Override
    public Set<ClusterEvent> eventsToRegister() {
        return Set.of(ClusterEvent.NODE_BACKOFF_CHANGED);
    }

    @Override
    public void addFilters(PodContext pod, PerNodeChecks checks) {
        Map<String, AvoidedNode> avoided = rejections.avoidedBy(pod.podSetKey().shape());
        if (!avoided.isEmpty()) {
            checks.require(node -> !avoided.containsKey(node.name()), () -> "have rejected such a pod");
        }
    }
}
