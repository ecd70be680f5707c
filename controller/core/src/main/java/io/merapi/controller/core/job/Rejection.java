package io.merapi.controller.core.job;

import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.Wire;
import io.merapi.api.placement.Kubelet;

/**
 * A kubelet's rejection of a pod that is replaced at no cost.
 *
 * @param scheduler the one that chose the node
 * @param numaRejections how many pods of this name, this one included, have been rejected for their NUMA alignment since one ran
 */
public record Rejection(String scheduler, String node, String reason, int numaRejections) {
    static Rejection of(Pod pod) {
        return new Rejection(
                Wire.text(pod.getSpec().getSchedulerName(), ""),
                Wire.text(pod.getSpec().getNodeName(), ""),
                Wire.text(pod.getStatus().getReason(), ""),
                Kubelet.numaRejections(pod));
    }
}
