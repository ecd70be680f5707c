package io.merapi.scheduler.plugins;

import io.merapi.scheduler.model.AvoidedNode;
import io.merapi.scheduler.model.Rejections;
import java.util.Map;

/** Keeps a pod off the nodes whose kubelets have lately rejected a pod of its shape. */
record AvoidedNodes(Rejections rejections) implements SeatFilter {
    @Override
    public void filter(Applicant pod, Judgement judgement) {
        Map<String, AvoidedNode> avoided = rejections.avoidedBy(pod.slot().shape());
        if (!avoided.isEmpty()) {
            judgement.require(node -> !avoided.containsKey(node.name()), () -> "have rejected such a pod");
        }
    }
}
