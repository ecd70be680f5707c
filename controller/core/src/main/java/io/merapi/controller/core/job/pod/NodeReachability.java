package io.merapi.controller.core.job.pod;

import io.fabric8.kubernetes.api.model.Node;
import io.merapi.api.nodefailure.LostPods;

/** Whether a node has a kubelet that can confirm that its pods have stopped. */
public enum NodeReachability {
    REACHABLE,
    UNREACHABLE,
    /** There is no Node of that name. Kubernetes' pod garbage collector removes the pods that are bound to it. */
    MISSING;

    public static NodeReachability of(Node node) {
        return LostPods.isUnreachable(node) ? UNREACHABLE : REACHABLE;
    }
}
