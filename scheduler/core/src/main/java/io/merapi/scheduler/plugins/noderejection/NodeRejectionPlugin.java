package io.merapi.scheduler.plugins.noderejection;

import io.merapi.scheduler.cache.AvoidedNode;
import io.merapi.scheduler.cache.KubeletRejections;
import io.merapi.scheduler.framework.DynamicFilterPlugin;
import io.merapi.scheduler.framework.PerNodeChecks;
import io.merapi.scheduler.framework.PodContext;
import java.util.Map;

/** Keeps a pod off the nodes whose kubelets have lately rejected a pod of its shape. */
public record NodeRejectionPlugin(KubeletRejections rejections) implements DynamicFilterPlugin {
    @Override
    public void addFilters(PodContext pod, PerNodeChecks checks) {
        Map<String, AvoidedNode> avoided = rejections.avoidedBy(pod.podSetKey().shape());
        if (!avoided.isEmpty()) {
            checks.require(node -> !avoided.containsKey(node.name()), () -> "have rejected such a pod");
        }
    }
}
