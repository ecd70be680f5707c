package io.merapi.controller.core.job.pod;

import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.WireValues;
import io.merapi.api.nodefailure.KubeletRejections;

/**
 * A kubelet's rejection of a pod that is replaced at no cost.
 *
 * @param scheduler the one that chose the node
 * @param numaRejections how many pods of this name, this one included, have been rejected for their NUMA alignment since one ran
 */
public record KubeletRejection(String scheduler, String node, String reason, int numaRejections) {
    static KubeletRejection of(Pod pod) {
        return new KubeletRejection(
                WireValues.textOr(pod.getSpec().getSchedulerName(), ""),
                WireValues.textOr(pod.getSpec().getNodeName(), ""),
                WireValues.textOr(pod.getStatus().getReason(), ""),
                KubeletRejections.numaRejections(pod));
    }
}
